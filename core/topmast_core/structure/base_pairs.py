"""Watson-Crick and wobble pairs: the one rule by which they are restrained and written."""

import numpy as np
from scipy.spatial import KDTree

from topmast_core.chemistry.polymer import NUCLEIC_ACID
from topmast_core.structure.links import one_each
from topmast_core.structure.model import Model

FORMED = 3.5  # Å, the mean length of a pair's hydrogen bonds at most
WIDEST = 18.0  # Å between the C4′ of two that could pair; it is 15 in a helix
_HYDROGEN_BONDS = {
    "AU": (("N1", "N3"), ("N6", "O4")),
    "GC": (("N1", "N3"), ("O6", "N4"), ("N2", "O2")),
    "GU": (("N1", "O2"), ("O6", "N3")),
}


def pairing_bonds(model: Model, longest: float = FORMED) -> np.ndarray:
    """(bonds, 2) the atoms of the pairs' hydrogen bonds, as rows of `atoms.reshape(-1, 3)`.

    A base has one partner, the nearest. Protein has no such bonds.
    """
    if model.polymer is not NUCLEIC_ACID:
        return np.empty((0, 2), int)
    near = KDTree(model.anchors).query_pairs(WIDEST, output_type="ndarray")
    near = near[(np.diff(model.chain[near]) != 0)[:, 0] | (np.diff(model.number[near]) > 2)[:, 0]]
    near, points = np.concatenate([near, near[:, ::-1]]), model.atoms.reshape(-1, 3)
    bonds_of: dict[tuple[int, ...], np.ndarray] = {}
    lengths: list[float] = []
    for letters, names in _HYDROGEN_BONDS.items():
        codes = NUCLEIC_ACID.encode(letters)
        slots = [
            [
                NUCLEIC_ACID.atom_names[code].index(name)
                for code, name in zip(codes, bond, strict=True)
            ]
            for bond in names
        ]
        pairs = near[(model.codes[near] == codes).all(axis=1)]
        atoms = pairs[:, None] * NUCLEIC_ACID.slots + slots  # (pairs, bonds, 2)
        mean = np.linalg.norm(np.diff(points[atoms], axis=2), axis=-1).mean(axis=(1, 2))
        formed = mean <= longest
        bonds_of |= dict(zip(map(tuple, pairs[formed].tolist()), atoms[formed], strict=True))
        lengths += mean[formed].tolist()
    chosen = one_each(np.reshape(list(bonds_of), (-1, 2)), np.array(lengths))
    bonds = [bonds_of[pair] for pair in sorted(map(tuple, chosen.tolist()))]
    return np.concatenate([np.empty((0, 2), int), *bonds])
