"""The mmCIF categories that gemmi does not write."""

import gemmi
import numpy as np

from topmast_core.amino_acids import NAMES
from topmast_core.model import Model


def _set_rows(block: gemmi.cif.Block, category: str, tags: str, rows: list[tuple]) -> None:
    block.set_mmcif_category(
        category, dict(zip(tags.split(), map(list, zip(*rows, strict=True)), strict=False))
    )


def add_sequence_scheme(block: gemmi.cif.Block, structure: gemmi.Structure) -> None:
    """List every position of every polymer, built or not; DSSP finds its chains by this."""
    rows = []
    for chain in structure[0]:
        for subchain in chain.subchains():
            entity = structure.get_entity_of(subchain)
            built = {residue.label_seq: residue for residue in subchain}
            for position, name in enumerate(entity.full_sequence if entity else [], 1):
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


def copy_confidence(source: gemmi.cif.Block, block: gemmi.cif.Block) -> None:
    """Carry over what `add_confidence`, or a predictor, has written."""
    if not source.find_values("_ma_qa_metric_local.metric_value"):
        return
    for category in ("_ma_data", "_ma_model_list", "_ma_qa_metric", "_ma_qa_metric_local"):
        if columns := source.get_mmcif_category(category, raw=True):
            block.set_mmcif_category(category, columns, raw=True)


def add_confidence(
    block: gemmi.cif.Block, model: Model, chain_names: list[str], confidence: np.ndarray
) -> None:
    """ModelCIF's quality records, so that the B column can hold B."""
    meaning = "Probability that the residue is the right amino acid within 3 angstroms"
    _set_rows(block, "_audit_conform", "dict_name dict_version", [("mmcif_ma.dic", "1.4.2")])
    _set_rows(block, "_ma_data", "id name content_type", [(1, "Model", "model coordinates")])
    tags = "ordinal_id model_id data_id model_name model_type"
    _set_rows(block, "_ma_model_list", tags, [(1, 1, 1, "Topmast model", "Other")])
    _set_rows(
        block,
        "_ma_qa_metric",
        "id name description type mode",
        [(1, "confidence", meaning, "normalized score", "local")],
    )
    rows = [
        (row + 1, 1, chain_names[chain], number, NAMES[code], 1, f"{value:.2f}")
        for row, (chain, number, code, value) in enumerate(
            zip(model.chain, model.number.tolist(), model.codes, confidence, strict=True)
        )
    ]
    tags = "ordinal_id model_id label_asym_id label_seq_id label_comp_id metric_id metric_value"
    _set_rows(block, "_ma_qa_metric_local", tags, rows)
