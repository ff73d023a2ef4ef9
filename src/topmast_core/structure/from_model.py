"""A built model as a structure."""

import numpy as np

from topmast_core.amino_acids import ATOM_NAMES, NAMES, SLOTS
from topmast_core.chemistry.components import standard_components
from topmast_core.model import Model
from topmast_core.structure.structure import Atoms, Entity, Residues, Structure


def as_structure(model: Model) -> Structure:
    """Its chains are named by their indices."""
    rows, slots = np.nonzero(model.present)
    names, elements = np.full((2, len(NAMES), SLOTS), "", "U4")
    for code, (name, own) in enumerate(zip(NAMES, ATOM_NAMES, strict=True)):
        names[code, : len(own)] = own
        elements[code, : len(own)] = [standard_components()[name].element(atom) for atom in own]
    count = len(model.codes)
    return Structure(
        name="topmast",
        entities=tuple(
            Entity(id=str(number), kind="Polymer", polymer_type="PeptideL")
            for number in range(1, len(model.proteins) + 1)
        ),
        chains=tuple(map(str, range(len(model.chain_protein)))),
        residues=Residues(
            chain=model.chain, name=np.array(NAMES)[model.codes], number=model.number,
            insertion=np.full(count, ""), entity=model.chain_protein[model.chain],
            label=model.chain, position=model.number, in_polymer=np.ones(count),
            hetero=np.zeros(count), scores=np.empty((count, 0)),
        ),
        atoms=Atoms.plain(
            residue=rows, name=names[model.codes[rows], slots],
            element=elements[model.codes[rows], slots], xyz=model.points,
            b_factor=model.b_factors[rows, slots],
        ),
    )  # fmt: skip
