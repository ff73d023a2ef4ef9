"""The mmCIF categories that gemmi does not read or write."""

from collections import defaultdict

import gemmi
import numpy as np

from topmast_core.structure.structure import Metric, Structure


def _set_rows(block: gemmi.cif.Block, category: str, tags: str, rows: list[tuple]) -> None:
    if rows:
        columns = map(list, zip(*rows, strict=True))
        block.set_mmcif_category(category, dict(zip(tags.split(), columns, strict=True)))


def add_component_types(block: gemmi.cif.Block) -> None:
    """Without them, Mol* draws no cartoon."""

    def kind_of(name: str) -> str:
        known = gemmi.find_tabulated_residue(name)
        if known.is_nucleic_acid():
            return "RNA linking" if known.kind == gemmi.ResidueKind.RNA else "DNA linking"
        return "L-peptide linking" if known.is_amino_acid() else "non-polymer"

    names = block.get_mmcif_category("_chem_comp").get("id", [])
    _set_rows(block, "_chem_comp", "id type", [(name, kind_of(name)) for name in names])


def add_sequence_scheme(block: gemmi.cif.Block, structure: gemmi.Structure) -> None:
    """List every position of every polymer, built or not; DSSP finds its chains by this."""
    rows = []
    for chain in structure[0]:
        for subchain in chain.subchains():
            entity = structure.get_entity_of(subchain)
            built = {residue.label_seq: residue for residue in subchain}
            sequence = map(gemmi.Entity.first_mon, entity.full_sequence if entity else [])
            for position, name in enumerate(sequence, 1):
                residue = built.get(position)
                number = residue.seqid.num if residue else position
                seen = (number, name, name) if residue else (None, None, None)
                code = residue.seqid.icode.strip() if residue else ""
                rows.append(
                    (subchain.subchain_id(), entity.name, position, name, position, number, *seen,
                     chain.name, code or False, "n")
                )  # fmt: skip
    tags = (
        "asym_id entity_id seq_id mon_id ndb_seq_num pdb_seq_num auth_seq_num pdb_mon_id "
        "auth_mon_id pdb_strand_id pdb_ins_code hetero"
    )
    _set_rows(block, "_pdbx_poly_seq_scheme", tags, rows)


def add_scores(block: gemmi.cif.Block, structure: Structure) -> None:
    """ModelCIF's quality records, so that the B column can hold B."""
    if not structure.metrics:
        return
    _set_rows(block, "_audit_conform", "dict_name dict_version", [("mmcif_ma.dic", "1.4.2")])
    _set_rows(block, "_ma_data", "id name content_type", [(1, "Model", "model coordinates")])
    tags = "ordinal_id model_id data_id model_name model_type"
    _set_rows(block, "_ma_model_list", tags, [(1, 1, 1, "Topmast model", "Other")])
    metrics = [
        (number, metric.name, metric.description, metric.type, "local")
        for number, metric in enumerate(structure.metrics, 1)
    ]
    _set_rows(block, "_ma_qa_metric", "id name description type mode", metrics)
    residues = structure.residues
    metric, row = np.nonzero(~np.isnan(residues.scores.T) & structure.present)
    columns = (
        np.arange(len(row)) + 1, np.ones_like(row), residues.label[row], residues.position[row],
        residues.name[row], metric + 1,
    )  # fmt: skip
    values = [np.format_float_positional(x, min_digits=2) for x in residues.scores[row, metric]]
    rows = list(zip(*(column.tolist() for column in columns), values, strict=True))
    tags = "ordinal_id model_id label_asym_id label_seq_id label_comp_id metric_id metric_value"
    _set_rows(block, "_ma_qa_metric_local", tags, rows)


def with_stated_extras(structure: Structure, block: gemmi.cif.Block) -> Structure:
    """With the descriptions of entities and the scores of residues that its file has."""
    described = {
        row.str(0): row.str(1) or None for row in block.find("_entity.", ["id", "pdbx_description"])
    }
    residues = structure.residues
    places = zip(residues.label.tolist(), residues.position.astype(str).tolist(), strict=True)
    row_of = {place: row for row, place in reversed(list(enumerate(places)))}
    scores: dict[str, np.ndarray] = defaultdict(lambda: np.full(len(residues.name), np.nan))
    tags = ["label_asym_id", "label_seq_id", "metric_id", "metric_value"]
    for entry in block.find("_ma_qa_metric_local.", tags):
        if (row := row_of.get((entry.str(0), entry.str(1)))) is not None:
            scores[entry.str(2)][row] = gemmi.cif.as_number(entry[3])
    stated = block.get_mmcif_category("_ma_qa_metric")
    metrics = {}
    for number, own in enumerate(stated.get("id", [])):
        fields = {tag: stated[tag][number] or None for tag in Metric.model_fields if tag in stated}
        if own in scores:
            metrics[Metric(**fields)] = scores[own]
    return structure.replace(
        entities=tuple(e.replace(description=described.get(e.id)) for e in structure.entities),
        residues=residues.replace(
            scores=np.reshape(list(metrics.values()), (len(metrics), len(residues.name))).T
        ),
        metrics=tuple(metrics),
    )
