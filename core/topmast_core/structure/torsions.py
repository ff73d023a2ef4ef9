"""Torsion angles, and which atoms of a model define them.

Atoms are named by their row in `model.atoms.reshape(-1, 3)`. Seen from one residue, negative slots
are its predecessor's, and those past its own are its successor's.
"""

import numpy as np

from topmast_core.algorithms.geometry import unit
from topmast_core.chemistry.amino_acids import (
    ATOM_NAMES,
    CA,
    GLYCINE,
    LETTERS,
    PROLINE,
    SLOTS,
    C,
    N,
)
from topmast_core.chemistry.polymer import PROTEIN
from topmast_core.structure.model import Model

PHI = (C - SLOTS, N, CA, C)
PSI = (N, CA, C, N + SLOTS)
OMEGA = (CA - SLOTS, C - SLOTS, N, CA)  # of the peptide before a residue
_CHI_COUNTS = dict(zip(LETTERS, map(int, "01232022423223411122"), strict=True))

# MolProbity's kinds of Ramachandran plot.
GENERAL, GLY, TRANS_PRO, CIS_PRO, PRE_PRO, ILE_VAL = range(6)


def chi_slots(code: int) -> list[tuple[int, ...]]:
    """The four slots of each of an amino acid's side-chain torsions."""
    remoteness = [name[1:2] for name in ATOM_NAMES[code]]
    count = _CHI_COUNTS[LETTERS[code]] if code < len(LETTERS) else 0
    path = [N, CA, *(remoteness.index(letter) for letter in "BGDEZ"[: count + 1] if count)]
    return [tuple(path[k : k + 4]) for k in range(count)]


def dihedrals(points: np.ndarray) -> np.ndarray:
    """(...,) torsion angles in radians of (..., 4, 3) points."""
    first, axis, last = np.moveaxis(np.diff(points, axis=-2), -2, 0)
    before, after = np.cross(first, axis), np.cross(axis, last)
    return np.arctan2((np.cross(before, after) * unit(axis)).sum(-1), (before * after).sum(-1))


def bond_angles(points: np.ndarray) -> np.ndarray:
    """(...,) angles in radians at the middle of (..., 3, 3) points."""
    arms = unit(points[..., ::2, :] - points[..., 1:2, :])
    return np.arccos(np.clip(arms.prod(-2).sum(-1), -1, 1))


def find_atoms(model: Model, rows: np.ndarray, slots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(n, k) atoms in (n, k) slots seen from (n,) residues, and (n,) whether all k are there."""
    linked = np.concatenate([[False], model.consecutive, [False]])
    atoms = rows[:, None] * model.polymer.slots + slots
    there = model.present.ravel().take(atoms, mode="clip")
    there &= (slots >= 0) | linked[rows, None]
    there &= (slots < model.polymer.slots) | linked[rows + 1, None]
    return atoms, there.all(axis=1)


def residue_torsions(model: Model, slots: tuple[int, ...]) -> np.ndarray:
    """(residues,) one torsion of each residue in radians; NaN where an atom is missing."""
    atoms, there = find_atoms(model, np.arange(len(model.codes)), np.array([slots]))
    return np.where(
        there, dihedrals(model.atoms.reshape(-1, 3).take(atoms, 0, mode="clip")), np.nan
    )


def ramachandran_kinds(model: Model) -> np.ndarray:
    """(residues,) which plot each belongs in."""
    proline = model.codes == PROLINE
    cis = np.abs(residue_torsions(model, OMEGA)) < np.pi / 2
    before_proline = np.append(proline[1:] & model.consecutive, False)[: len(proline)]
    branched = np.isin(model.codes, PROTEIN.encode("IV"))
    return np.select(
        [model.codes == GLYCINE, proline & cis, proline, before_proline, branched],
        [GLY, CIS_PRO, TRANS_PRO, PRE_PRO, ILE_VAL],
        GENERAL,
    )
