"""Riding hydrogens: those whose places follow from the heavy atoms'."""

from dataclasses import dataclass

import numpy as np

from topmast_core.algorithms.geometry import unit
from topmast_core.structure.bonds import Bonds
from topmast_core.structure.structure import Structure

# Å to the centre of the hydrogen's electron cloud, as MolProbity has them.
TO_CARBON, TO_FLAT_CARBON, TO_POLAR = 0.97, 0.93, 0.86
TETRAHEDRAL, FLAT = np.radians(109.5), np.radians(120.0)
TITRATING = ("HIS", ("ND1", "NE2"))  # a file does not say which has a hydrogen


@dataclass(frozen=True)
class Hydrogens:
    """Those of OH, SH, NH₃ and histidine's ring can get out of the way, and are not placed."""

    parent: np.ndarray  # (hydrogens,) the heavy atom
    xyz: np.ndarray  # (hydrogens, 3) Å
    free: int  # how many more there are


def riding_hydrogens(structure: Structure, bonds: Bonds) -> Hydrogens:
    atoms, graph, valence = structure.atoms, bonds.graph, bonds.valence
    degree, carbon = np.diff(graph.indptr), atoms.element == "C"
    # A link takes the place of a hydrogen, and an atom that lacks a neighbour gets none.
    count = np.maximum(valence["heavy"] + valence["hydrogens"] - degree, 0)
    count *= (degree >= valence["heavy"]) & (degree > 0)

    def neighbour(own: np.ndarray, nth: int | np.ndarray) -> np.ndarray:
        return graph.indices[graph.indptr[own] + nth]

    def away(own: np.ndarray, nth: int) -> np.ndarray:
        return unit(atoms.xyz[own] - atoms.xyz[neighbour(own, nth)])

    titrating = (structure.residues.name == TITRATING[0])[atoms.residue]
    titrating[titrating] = np.isin(atoms.name[titrating], TITRATING[1])
    placed = []  # atoms, and the directions from them
    for heavy in (2, 3):  # CH and NH point away from their neighbours
        own = np.flatnonzero((count == 1) & (degree == heavy) & ~titrating)
        placed.append((own, unit(np.sum([away(own, nth) for nth in range(heavy)], axis=0))))

    own = np.flatnonzero((count == 2) & (degree == 2))  # CH₂
    middle, normal = unit(away(own, 0) + away(own, 1)), unit(np.cross(away(own, 0), away(own, 1)))
    for half in (TETRAHEDRAL / 2, -TETRAHEDRAL / 2):
        placed.append((own, np.cos(half) * middle + np.sin(half) * normal))

    ends = np.flatnonzero(degree == 1)
    ends = ends[degree[neighbour(ends, 0)] > 1]
    methyl = (count[ends] == 3) & carbon[ends]
    flat = (count[ends] == 2) & valence["unsaturated"][neighbour(ends, 0)]
    for own, angle, turns in ((ends[methyl], TETRAHEDRAL, 3), (ends[flat], FLAT, 2)):
        stem, axis = neighbour(own, 0), away(own, 0)
        beyond = neighbour(stem, neighbour(stem, 0) == own)
        side = unit(np.cross(axis, atoms.xyz[beyond] - atoms.xyz[stem]))
        for turn in 2 * np.pi * np.arange(turns) / turns:  # from opposite the atom beyond
            out = np.cos(turn) * np.cross(axis, side) + np.sin(turn) * side
            placed.append((own, np.sin(angle) * out - np.cos(angle) * axis))

    parent, directions = map(np.concatenate, zip(*placed, strict=True))
    length = np.where(carbon, np.where(valence["unsaturated"], TO_FLAT_CARBON, TO_CARBON), TO_POLAR)
    xyz = atoms.xyz[parent] + length[parent, None] * directions
    return Hydrogens(parent, xyz, free=int(count.sum()) - len(parent))
