"""The nucleotides of a training structure, with their atoms in slots and their base pairs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from topmast_core.chemistry.polymer import NUCLEIC_ACID
from topmast_core.tracing.nucleotide_readings import LOCATED_NAMES
from topmast_core.tracing.readings import BACKBONE
from topmast_detector.nucleotide_outputs import (
    NUCLEOTIDE_SLOTS,
    O2,
    O3,
    PHOSPHORUS,
)

_CODES = {
    name: code
    for names in (NUCLEIC_ACID.components, NUCLEIC_ACID.deoxy_components)
    for code, name in enumerate(names)
}
_SLOTS = [{name: slot for slot, name in enumerate(names)} for names in LOCATED_NAMES]
# The two hydrogen bonds that make each kind of pair.
_PAIRS = {
    "AU": [("N1", "N3"), ("N6", "O4")],
    "GC": [("N1", "N3"), ("O6", "N4")],
    "GU": [("N1", "O2"), ("O6", "N3")],
}
HYDROGEN_BOND = 3.6  # Å at most
LEAST_SPAN = 8.0  # Å between the glycosidic nitrogens of a pair; stacked bases are closer


@dataclass(frozen=True)
class Nucleotides:
    """Chains run from 5′ to 3′. Lengths are in Å."""

    atoms: np.ndarray  # (n, NUCLEOTIDE_SLOTS, 3), NaN where absent
    codes: np.ndarray  # (n,) base; unknown if modified
    b_factors: np.ndarray  # (n,) Å²
    neighbours: np.ndarray  # (n, 3, 3, 3) frames of the previous, the next and the partner, or NaN

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def points(self) -> np.ndarray:
        """(atoms, 3)."""
        return self.atoms[~np.isnan(self.atoms[..., 0])]

    @property
    def dna(self) -> np.ndarray:
        return np.isnan(self.atoms[:, O2, 0])

    def moved(
        self, rows: np.ndarray | slice, move: Callable[[np.ndarray], np.ndarray]
    ) -> "Nucleotides":
        """Some of them, with `move` applied to their (points, 3) coordinates."""
        atoms, neighbours = (
            move(points.reshape(-1, 3)).reshape(points.shape)
            for points in (self.atoms[rows], self.neighbours[rows])
        )
        return Nucleotides(atoms, self.codes[rows], self.b_factors[rows], neighbours)


def gather(
    residue_names: np.ndarray,
    owners: np.ndarray,
    atom_names: np.ndarray,
    positions: np.ndarray,
    b_factors: np.ndarray,
) -> tuple[Nucleotides, np.ndarray]:
    """Nucleotides from atoms, which `owners` assigns to residues; and which atoms those took.

    A modified base is left over, and so is a residue that lacks an atom of its frame.
    """
    codes = np.array(
        [_CODES.get(name, NUCLEIC_ACID.unknown) for name in residue_names.tolist()], int
    )
    named = zip(codes[owners].tolist(), atom_names.tolist(), strict=True)
    slots = np.array([_SLOTS[code].get(name, -1) for code, name in named], int)
    taken = slots >= 0
    atoms = np.full((len(codes), NUCLEOTIDE_SLOTS, 3), np.nan, np.float32)
    atoms[owners[taken], slots[taken]] = positions[taken]
    sizes = np.bincount(owners, minlength=len(codes)).clip(1)
    mean_b = np.bincount(owners, b_factors, len(codes)) / sizes
    whole = np.isfinite(atoms[:, BACKBONE].sum(axis=(1, 2)))
    atoms, codes = atoms[whole], codes[whole]
    nucleotides = Nucleotides(atoms, codes, mean_b[whole], _neighbours(atoms, codes))
    return nucleotides, taken & whole[owners]


def _neighbours(atoms: np.ndarray, codes: np.ndarray) -> np.ndarray:
    frames = np.full((len(codes), 3, 3, 3), np.nan, np.float32)
    joined = np.flatnonzero(np.linalg.norm(atoms[:-1, O3] - atoms[1:, PHOSPHORUS], axis=1) < 2)
    frames[joined + 1, 0], frames[joined, 1] = atoms[joined, BACKBONE], atoms[joined + 1, BACKBONE]
    for _, one, other in sorted(_pairs(atoms, codes)):  # a base keeps its closest partner
        if np.isnan(frames[[one, other], 2]).all():
            frames[[one, other], 2] = atoms[[other, one], BACKBONE]
    return frames


def _pairs(atoms: np.ndarray, codes: np.ndarray) -> Iterator[tuple[float, int, int]]:
    """The longer hydrogen bond in Å, the purine and the pyrimidine of each possible pair."""
    for bases, bonds in _PAIRS.items():
        sides = []
        for base, names in zip(bases, zip(*bonds, ("N9", "N1"), strict=True), strict=True):
            code = NUCLEIC_ACID.letters.index(base)
            marks = atoms[:, [_SLOTS[code][name] for name in names]]
            rows = np.flatnonzero((codes == code) & ~np.isnan(marks).any(axis=(1, 2)))
            sides.append((rows, marks[rows]))
        (purines, first), (pyrimidines, second) = sides
        if len(purines) and len(pyrimidines):
            nearest = KDTree(second[:, :2].reshape(-1, 6)).query(first[:, :2].reshape(-1, 6))[1]
            lengths = np.linalg.norm(first - second[nearest], axis=2)
            longer = lengths[:, :2].max(axis=1)
            paired = (longer < HYDROGEN_BOND) & (lengths[:, 2] > LEAST_SPAN)
            yield from zip(
                longer[paired], purines[paired], pyrimidines[nearest[paired]], strict=True
            )


_NONE = np.zeros(0, int)
NO_NUCLEOTIDES = gather(_NONE, _NONE, _NONE, np.zeros((0, 3)), _NONE)[0]
