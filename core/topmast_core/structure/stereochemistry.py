"""What a polymer's geometry should be, and how far a model is from it.

The tables are written by `scripts/derive_stereochemistry.py`, which describes them.
"""

from dataclasses import astuple, dataclass
from functools import cache
from pathlib import Path

import numpy as np
from pydantic import BaseModel
from scipy import ndimage

from topmast_core.chemistry.amino_acids import LETTERS
from topmast_core.chemistry.polymer import NUCLEIC_ACID, PROTEIN, Polymer
from topmast_core.chemistry.slots import slot_names
from topmast_core.structure.clashes import measure_clashes
from topmast_core.structure.from_model import as_structure
from topmast_core.structure.model import Model
from topmast_core.structure.structure import Structure
from topmast_core.structure.torsions import (
    PHI,
    PSI,
    bond_angles,
    dihedrals,
    find_atoms,
    ramachandran_kinds,
)

TABLE_FILES = {
    PROTEIN: Path(__file__).parent / "stereochemistry.npz",
    NUCLEIC_ACID: Path(__file__).parent / "nucleic_stereochemistry.npz",
}
CYSTEINE, SG = LETTERS.index("C"), 5

HAS_SLOT = slot_names(PROTEIN) != ""  # (21, 14)


@cache
def tables(polymer: Polymer = PROTEIN) -> dict[str, np.ndarray]:
    return dict(np.load(TABLE_FILES[polymer]))


@dataclass(frozen=True)
class Terms:
    """Groups of atoms that a table has a value for. See `torsions` for how atoms are named."""

    residues: np.ndarray  # (terms,)
    atoms: np.ndarray  # (terms, k)
    values: np.ndarray  # (terms,)

    def points(self, model: Model) -> np.ndarray:
        """(terms, k, 3) Å."""
        return model.atoms.reshape(-1, 3)[self.atoms]


def terms(model: Model, kind: str) -> Terms:
    """A model's "bond" (Å), "angle" or "rigid" (radians), or "chi" (a `torsion_energy`) terms."""
    slots, values = (tables(model.polymer)[f"{kind}_{part}"] for part in ("slots", "values"))
    rows, columns = np.nonzero(~np.isnan(values)[model.codes])
    atoms, there = find_atoms(model, rows, slots[model.codes[rows], columns])
    return Terms(rows[there], atoms[there], values[model.codes[rows], columns][there])


def ramachandran_terms(model: Model) -> Terms:
    """The eight atoms of φ and ψ, and the `torsion_energy` table for them."""
    rows = np.arange(len(model.codes))
    atoms, there = find_atoms(model, rows, np.array([PHI + PSI]))
    return Terms(rows[there], atoms[there], ramachandran_kinds(model)[there])


def torsion_pairs(model: Model) -> Terms:
    """All that have a `torsion_energy` table, which so far only protein's do."""
    if "torsion_energy" not in tables(model.polymer):
        return Terms(np.empty(0, int), np.empty((0, 8), int), np.empty(0))
    parts = astuple(ramachandran_terms(model)), astuple(terms(model, "chi"))
    return Terms(*map(np.concatenate, zip(*parts, strict=True)))


def torsion_energies(model: Model, pairs: Terms, energy: np.ndarray) -> np.ndarray:
    """(terms,) -log odds of pairs of torsions, from (tables, bins, bins) that start at -180°."""
    angles = dihedrals(pairs.points(model).reshape(-1, 2, 4, 3))
    bins = (angles.T / (2 * np.pi) + 0.5) * energy.shape[1]
    return ndimage.map_coordinates(energy, [pairs.values, *bins], order=1, mode="grid-wrap")


def ramachandran_grades(model: Model) -> np.ndarray:
    """(residues,) 0 if favoured, 1 if allowed, 2 if an outlier; -1 where φ or ψ is missing."""
    pairs, grades = ramachandran_terms(model), np.full(len(model.codes), -1)
    energies = torsion_energies(model, pairs, tables()["torsion_energy"])
    limits = tables()["ramachandran_limits"][pairs.values]
    grades[pairs.residues] = (energies[:, None] > limits).sum(axis=1)
    return grades


def rotamer_energies(model: Model, chis: Terms, energy: np.ndarray) -> np.ndarray:
    """(residues,) -log odds of each side chain's torsions; NaN if it has none."""
    count = len(model.codes)
    total = np.bincount(chis.residues, torsion_energies(model, chis, energy), count)
    return np.where(np.bincount(chis.residues, minlength=count), total, np.nan)


class GeometrySummary(BaseModel):
    """Shares are from 0 to 1. A figure is None if the model has nothing to measure it on."""

    bond_rmsd: float | None  # Å
    angle_rmsd: float | None  # degrees
    ramachandran_favoured: float | None
    ramachandran_outliers: float | None
    rotamer_outliers: float | None
    clashes: float  # unbonded heavy atoms within 2.2 Å: pairs per 1,000 atoms
    clashscore: float | None = None  # MolProbity's measure; older results lack it


def summarise_geometry(model: Model, whole: Structure | None = None) -> GeometrySummary:
    """Clashes are counted in the `whole` of the model's file, if that holds more than it."""
    bonds, angles = terms(model, "bond"), terms(model, "angle")
    lengths = np.linalg.norm(np.diff(bonds.points(model), axis=1)[:, 0], axis=1)
    bends = np.degrees(bond_angles(angles.points(model)) - angles.values)
    grades, excess = np.empty(0), np.empty(0)
    if model.polymer is PROTEIN:
        grades = ramachandran_grades(model)
        rotamers = rotamer_energies(model, terms(model, "chi"), tables()["torsion_energy"])
        excess = rotamers - tables()["rotamer_limits"][model.codes]
    clashes = measure_clashes(whole or as_structure(model))
    return GeometrySummary(
        bond_rmsd=_mean((lengths - bonds.values) ** 2, 0.5),
        angle_rmsd=_mean(bends**2, 0.5),
        ramachandran_favoured=_mean(grades[grades >= 0] == 0),
        ramachandran_outliers=_mean(grades[grades >= 0] == 2),
        rotamer_outliers=_mean(excess[~np.isnan(excess)] > 0),
        clashes=round(clashes.too_close, 2),
        clashscore=round(clashes.clashscore, 2),
    )


def _mean(values: np.ndarray, power: float = 1) -> float | None:
    return round(float(values.mean() ** power), 4) if len(values) else None
