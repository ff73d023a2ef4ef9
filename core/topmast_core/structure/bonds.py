"""Every bond between a structure's heavy atoms, and what that makes of each atom."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from topmast_core.algorithms.grouping import groups
from topmast_core.chemistry.components import Component, component, standard_components
from topmast_core.chemistry.elements import covalent_radii
from topmast_core.structure.links import BOND_TOLERANCE, LONGEST_BOND, all_links, lengths
from topmast_core.structure.structure import Structure

# What the dictionary says of an atom in its free component.
VALENCE = np.dtype(
    [
        ("heavy", np.int8),  # neighbours
        ("hydrogens", np.int8),  # at neutral pH
        ("unsaturated", bool),  # it has a double bond, or is in an aromatic ring
        ("aromatic", bool),
        ("carbonyl", bool),  # or phosphoryl: it has a double bond to oxygen
    ]
)


@dataclass(frozen=True)
class Bonds:
    graph: sparse.csr_array  # (atoms, atoms), symmetric
    valence: np.ndarray  # (atoms,) of `VALENCE`; zeros for an atom that the dictionary lacks


def find_bonds(structure: Structure) -> Bonds:
    """Of a `heavy_conformer`. Atoms that the dictionary lacks are bonded by their distances."""
    atoms = structure.atoms
    valence, known = np.zeros(len(atoms.name), VALENCE), np.zeros(len(atoms.name), bool)
    pairs = [all_links(structure)]
    names, which = np.unique(structure.residues.name, return_inverse=True)
    for name, own in zip(names.tolist(), groups(which[atoms.residue], len(names)), strict=True):
        rows, row = np.unique(atoms.residue[own], return_inverse=True)
        standard = name in standard_components()
        # An ion has no bonds, and is not worth opening the dictionary for.
        if not (found := component(name) if standard or len(own) > len(rows) else None):
            continue
        slot = slots_of(atoms.name[own], found.atoms)
        if (slot < 0).any() and not standard:  # the name is the user's own, as LIG often is
            continue
        own, row, slot = (column[slot >= 0] for column in (own, row, slot))
        valence[own], known[own] = _valence(found)[slot], True
        table = np.full((len(rows), len(found.atoms)), -1)
        table[row, slot] = own
        bonds = table[:, np.array(found.bonds, int)].reshape(-1, 2)
        pairs.append(bonds[(bonds >= 0).all(axis=1)])
    joined = np.concatenate([*pairs, _by_distance(structure, ~known)])
    graph = sparse.csr_array((np.ones(len(joined), bool), joined.T), (len(known),) * 2)
    return Bonds(graph + graph.T, valence)


def slots_of(names: np.ndarray, slots: tuple[str, ...]) -> np.ndarray:
    """(atoms,) the place of each name among `slots`, or -1."""
    distinct, which = np.unique(names, return_inverse=True)
    return np.array([slots.index(n) if n in slots else -1 for n in distinct.tolist()], int)[which]


@cache
def _valence(found: Component) -> np.ndarray:
    valence = np.zeros(len(found.atoms), VALENCE)
    valence["hydrogens"], valence["aromatic"] = found.hydrogens, found.aromatic
    ends = [
        (own, other, order)
        for bond, order in zip(found.bonds, found.orders, strict=True)
        for own, other in (bond, bond[::-1])
    ]
    for own, other, order in ends:
        valence["heavy"][own] += 1
        valence["unsaturated"][own] |= order > 1
        valence["carbonyl"][own] |= order > 1 and found.elements[other] == "O"
    valence["unsaturated"] |= valence["aromatic"]
    for own, other, _ in ends:
        if found.elements[own] == "O" and valence["carbonyl"][other]:  # an acid
            valence["hydrogens"][own] = 0
    return valence


def _by_distance(structure: Structure, unknown: np.ndarray) -> np.ndarray:
    """(bonds, 2) between the (atoms,) `unknown` ones and the rest of their residues."""
    atoms = structure.atoms
    own = np.flatnonzero(np.isin(atoms.residue, atoms.residue[unknown]))
    pairs = own[KDTree(atoms.xyz[own]).query_pairs(LONGEST_BOND, output_type="ndarray")]
    pairs = pairs[np.equal(*atoms.residue[pairs.T]) & unknown[pairs].any(axis=1)]
    longest = covalent_radii(atoms.element[pairs.ravel()]).reshape(-1, 2).sum(1) + BOND_TOLERANCE
    return pairs[lengths(atoms.xyz, pairs) < longest]
