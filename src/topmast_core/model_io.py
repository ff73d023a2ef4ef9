"""Writing a model as mmCIF."""

from collections.abc import Iterator
from itertools import count, islice, product
from string import ascii_uppercase

import gemmi
import numpy as np

from topmast_core.amino_acids import ATOM_NAMES, NAMES
from topmast_core.annotations import annotate
from topmast_core.grouping import groups
from topmast_core.model import Model
from topmast_core.modelcif import add_confidence, add_sequence_scheme

_ELEMENTS = {symbol: gemmi.Element(symbol) for symbol in "CNOS"}


def chain_names(chains: int, beside: gemmi.Structure | None = None) -> list[str]:
    """A to Z, then AA, AB and so on, less the names that another structure has taken."""
    taken = {name for c in beside[0] for r in c for name in (c.name, r.subchain)} if beside else ()
    names = ("".join(name) for size in count(1) for name in product(ascii_uppercase, repeat=size))
    return list(islice((name for name in names if name not in taken), chains))


def to_mmcif(
    model: Model, confidence: np.ndarray | None = None, beside: gemmi.Structure | None = None
) -> str:
    """A residue's number is its label_seq_id too. `beside` is written as well, as it is."""
    names = chain_names(len(model.chain_protein), beside)
    structure = beside.clone() if beside else gemmi.Structure()
    structure.name = "topmast"
    descriptions = _add_chains(structure, model, names)
    annotate(structure, model, names)
    wanted = gemmi.MmcifOutputGroups(True, cell=False, symmetry=False, auth_all=True)
    document = structure.make_mmcif_document(wanted)
    block = document.sole_block()
    entities = block.get_mmcif_category("_entity")
    entities["pdbx_description"] = [descriptions.get(entity) for entity in entities["id"]]
    block.set_mmcif_category("_entity", entities)
    names_used = block.get_mmcif_category("_chem_comp")["id"]
    block.set_mmcif_category("_chem_comp", {"id": names_used, "type": list(map(_kind, names_used))})
    add_sequence_scheme(block, structure)
    if confidence is not None:
        add_confidence(block, model, names, confidence)
    return document.as_string()


def _kind(name: str) -> str:
    """A residue's `_chem_comp.type`, without which Mol* draws no cartoon."""
    kind = gemmi.find_tabulated_residue(name)
    if kind.is_nucleic_acid():
        return "RNA linking" if kind.kind == gemmi.ResidueKind.RNA else "DNA linking"
    return "L-peptide linking" if kind.is_amino_acid() else "non-polymer"


def _add_chains(
    structure: gemmi.Structure, model: Model, names: list[str]
) -> dict[str, str | None]:
    """Add the chains that have residues, and their entities. Returns each entity's description."""
    if not len(structure):
        structure.add_model(gemmi.Model(1))
    subchains: dict[int, list[str]] = {}
    for name, protein, rows in zip(names, model.chain_protein, groups(model.chain), strict=False):
        if len(rows):
            chain = gemmi.Chain(name)
            chain.append_residues(list(_residues(model, rows, name)))
            structure[0].add_chain(chain)
            subchains.setdefault(protein, []).append(name)
    taken = {entity.name for entity in structure.entities}
    free_ids = (str(number) for number in count(1) if str(number) not in taken)
    descriptions = {}
    for (index, own), entity_id in zip(subchains.items(), free_ids, strict=False):
        entity = gemmi.Entity(entity_id)
        entity.entity_type = gemmi.EntityType.Polymer
        entity.polymer_type = gemmi.PolymerType.PeptideL
        entity.subchains = own
        entity.full_sequence = [NAMES[code] for code in model.proteins[index].codes]
        structure.entities.append(entity)
        # CIF 1.1 is ASCII, and cannot quote control characters.
        descriptions[entity_id] = (
            model.proteins[index].name.encode("unicode_escape").decode()[:1000] or None
        )
    structure.add_entity_ids(overwrite=True)
    return descriptions


def _residues(model: Model, rows: np.ndarray, subchain: str) -> Iterator[gemmi.Residue]:
    # As lists, since reading an array one number at a time is slow.
    columns = (
        model.codes[rows], model.number[rows], ~np.isnan(model.atoms[rows, :, 0]),
        model.atoms[rows].astype(float).round(3), model.b_factors[rows].round(2),
    )  # fmt: skip
    for code, number, present, positions, b_factors in zip(
        *(column.tolist() for column in columns), strict=True
    ):
        residue = gemmi.Residue()
        residue.name, residue.het_flag, residue.subchain = NAMES[code], "A", subchain
        residue.seqid, residue.label_seq = gemmi.SeqId(number, " "), number
        residue.entity_type = gemmi.EntityType.Polymer
        for slot, name in enumerate(ATOM_NAMES[code]):
            if present[slot]:
                atom = gemmi.Atom()
                atom.name, atom.element = name, _ELEMENTS[name[0]]
                atom.pos, atom.b_iso = gemmi.Position(*positions[slot]), b_factors[slot]
                residue.add_atom(atom)
        yield residue
