"""Atoms that overlap, by the rules of MolProbity's Probe (Word and others, 1999)."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from topmast_core.chemistry.elements import are_metals, van_der_waals_radii
from topmast_core.structure.bonds import Bonds, find_bonds
from topmast_core.structure.hydrogens import riding_hydrogens
from topmast_core.structure.links import lengths
from topmast_core.structure.structure import Structure

SERIOUS = 0.4  # Å of overlap
HYDROGEN_BOND = 0.6  # Å more that a polar hydrogen may overlap an acceptor
# Å. Other elements have their usual radii.
OXYGEN, CARBONYL_CARBON, METAL_ION = 1.4, 1.65, 0.75
HYDROGEN, SMALL_HYDROGEN = 1.22, 1.05  # the second if it is polar or aromatic
TOO_CLOSE = 2.2  # Å between heavy atoms


@dataclass(frozen=True)
class Clashes:
    clashscore: float  # serious overlaps for each 1,000 atoms, hydrogens included
    too_close: float  # pairs within `TOO_CLOSE` that share no residue, bond or angle, per 1,000


def measure_clashes(structure: Structure) -> Clashes:
    """In the first conformation. A file's own hydrogens give way to riding ones."""
    structure = structure.heavy_conformer()
    atoms, bonds = structure.atoms, find_bonds(structure)
    hydrogens, heavy = riding_hydrogens(structure, bonds), len(atoms.name)
    parent = np.append(np.arange(heavy), hydrogens.parent)
    xyz = np.concatenate([atoms.xyz, hydrogens.xyz])
    polar = atoms.element[hydrogens.parent] != "C"
    small = polar | bonds.valence["aromatic"][hydrogens.parent]
    radii = np.append(_radii(atoms.element, bonds), np.where(small, SMALL_HYDROGEN, HYDROGEN))
    reach = max(2 * radii.max(initial=0) - SERIOUS, TOO_CLOSE)
    pairs = KDTree(xyz, balanced_tree=False).query_pairs(reach, output_type="ndarray")
    apart = lengths(xyz, pairs)
    overlap = radii[pairs[:, 0]] + radii[pairs[:, 1]] - apart
    near = (overlap >= SERIOUS) | (apart < TOO_CLOSE)
    pairs, apart, overlap = pairs[near], apart[near], overlap[near]
    first, second = pairs.T  # hydrogens come last, so if the first is one then both are
    between = _bonds_between(bonds.graph, parent[pairs])

    accepts = np.isin(atoms.element, ("O", "S", "F", "Cl")) | bonds.valence["aromatic"]
    accepts |= (atoms.element == "N") & (bonds.valence["hydrogens"] == 0)
    hydrogen_bond = np.append(accepts, np.zeros_like(polar))[first]
    hydrogen_bond &= np.append(np.zeros(heavy, bool), polar)[second]
    close = (apart < TOO_CLOSE) & (second < heavy) & (between > 2)
    close &= np.not_equal(*atoms.residue[parent[pairs.T]])
    serious = overlap >= SERIOUS + HYDROGEN_BOND * hydrogen_bond
    # Probe passes over atoms within three bonds, or four if one is a hydrogen, and over two waters.
    serious &= close | (between > np.where(first < heavy, 3, 2))
    serious &= ~structure.water[parent[pairs]].all(axis=1)
    return Clashes(
        clashscore=1000 * int(serious.sum()) / max(len(xyz) + hydrogens.free, 1),
        too_close=1000 * int(close.sum()) / max(heavy, 1),
    )


def _radii(elements: np.ndarray, bonds: Bonds) -> np.ndarray:
    special = [elements == "O", (elements == "C") & bonds.valence["carbonyl"], are_metals(elements)]
    return np.select(special, [OXYGEN, CARBONYL_CARBON, METAL_ION], van_der_waals_radii(elements))


def _bonds_between(graph: sparse.csr_array, pairs: np.ndarray) -> np.ndarray:
    """(n,) for (n, 2) atoms: 2 if no more than two bonds lie between them, 3, or 4 for more."""
    if not len(pairs):
        return np.empty(0, int)  # SciPy gives a matrix for none
    step = graph + sparse.eye_array(graph.shape[0], dtype=bool, format="csr")
    two = step @ step
    return 4 - (two.astype(np.int8) + (two @ step).astype(np.int8))[*pairs.T]
