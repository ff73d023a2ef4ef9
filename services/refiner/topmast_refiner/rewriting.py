"""Putting a refined protein back into the user's structure."""

import numpy as np

from topmast_core.algorithms.geometry import superpose
from topmast_core.chemistry.amino_acids import CA, O
from topmast_core.chemistry.components import standard_components
from topmast_core.structure.from_model import atoms_of
from topmast_core.structure.model import Model
from topmast_core.structure.structure import Atoms, Structure
from topmast_core.structure.views import STAND_INS, View


def rewritten(protein: View, refined: Model) -> Structure:
    """Its residues take the refined atoms, or if they are fixed only the B factors."""
    structure, fixed = protein.structure, protein.fixed
    old, new = structure.atoms, atoms_of(refined)
    new = new.select("atoms", ~fixed[new.residue])
    new = new.replace(residue=protein.rows[new.residue])
    names, elements = new.name.astype("U8"), new.element.astype("U2")
    for (residue, name), slot_name in STAND_INS.items():
        own = (structure.residues.name[new.residue] == residue) & (names == slot_name)
        names[own], elements[own] = name, standard_components()[residue].element(name)

    b_factors = np.full(len(structure.residues.name), np.nan)
    b_factors[protein.rows] = refined.b_factors[:, CA]  # for the atoms that have no slot
    b_factors = b_factors[old.residue]
    b_factors[protein.atoms[protein.atoms >= 0]] = refined.b_factors[protein.atoms >= 0]
    old = old.replace(b_factor=np.where(np.isnan(b_factors), old.b_factor, b_factors.round(2)))

    atoms = old.select("atoms", old.fixed).join(
        "atoms", new.replace(name=names, element=elements), _terminal_oxygens(protein, refined)
    )
    return structure.replace(atoms=atoms.select("atoms", np.argsort(atoms.residue, kind="stable")))


def _terminal_oxygens(protein: View, refined: Model) -> Atoms:
    """Each OXT goes along with its Cα, C and O."""
    last, plane = protein.structure.find("OXT")[protein.rows], slice(CA, O + 1)
    own = (last >= 0) & protein.model.present[:, plane].all(axis=1) & ~protein.fixed
    rotation, shift = superpose(protein.model.atoms[own, plane], refined.atoms[own, plane])
    given = protein.structure.atoms.select("atoms", last[own])
    return Atoms.plain(
        residue=given.residue,
        name=given.name,
        element=given.element,
        xyz=((given.xyz[:, None] @ rotation)[:, 0] + shift).round(3),
        b_factor=refined.b_factors[own, O].round(2),
    )
