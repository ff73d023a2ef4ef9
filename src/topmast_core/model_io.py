"""Writing a model as mmCIF."""

from itertools import count, islice, product
from string import ascii_uppercase

import gemmi
import numpy as np

from topmast_core.amino_acids import ATOM_NAMES, NAMES
from topmast_core.grouping import groups
from topmast_core.model import Model


def chain_names(chains: int) -> list[str]:
    """A to Z, then AA, AB and so on."""
    names = ("".join(name) for size in count(1) for name in product(ascii_uppercase, repeat=size))
    return list(islice(names, chains))


def to_structure(model: Model) -> gemmi.Structure:
    """One entity for each protein that was built; a residue's number is its label_seq_id."""
    structure = gemmi.Structure()
    structure.name = "topmast"
    names = chain_names(len(model.chain_protein))
    built = gemmi.Model(1)
    for name, rows in zip(names, groups(model.chain, len(names)), strict=True):
        chain = gemmi.Chain(name)
        for row in rows:
            chain.add_residue(_residue(model, row, name))
        built.add_chain(chain)
    structure.add_model(built)
    for index, protein in enumerate(np.unique(model.chain_protein), 1):
        entity = gemmi.Entity(str(index))
        entity.entity_type, entity.polymer_type = (
            gemmi.EntityType.Polymer,
            gemmi.PolymerType.PeptideL,
        )
        entity.subchains = [names[c] for c in np.flatnonzero(model.chain_protein == protein)]
        entity.full_sequence = [NAMES[code] for code in model.proteins[protein].codes]
        structure.entities.append(entity)
    structure.add_entity_ids(overwrite=True)
    return structure


def _residue(model: Model, row: int, subchain: str) -> gemmi.Residue:
    code, number = model.codes[row], int(model.number[row])
    residue = gemmi.Residue()
    residue.name, residue.het_flag, residue.subchain = NAMES[code], "A", subchain
    residue.seqid, residue.label_seq = gemmi.SeqId(number, " "), number
    residue.entity_type = gemmi.EntityType.Polymer
    positions, b_factors = model.atoms[row].astype(float).round(3), model.b_factors[row]
    for slot, name in enumerate(ATOM_NAMES[code]):
        if not np.isnan(positions[slot, 0]):
            atom = gemmi.Atom()
            atom.name, atom.element = name, gemmi.Element(name[0])
            atom.pos, atom.b_iso = gemmi.Position(*positions[slot]), round(b_factors[slot], 2)
            residue.add_atom(atom)
    return residue


def to_mmcif(model: Model) -> str:
    wanted = gemmi.MmcifOutputGroups(True, cell=False, symmetry=False, auth_all=True)
    block = (document := to_structure(model).make_mmcif_document(wanted)).sole_block()
    entities = block.get_mmcif_category("_entity")
    entities["pdbx_description"] = [
        # CIF 1.1 is ASCII, and cannot quote control characters.
        model.proteins[protein].name.encode("unicode_escape").decode()[:1000] or None
        for protein in np.unique(model.chain_protein)
    ]
    block.set_mmcif_category("_entity", entities)
    return document.as_string()
