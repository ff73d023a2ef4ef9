"""One structure that training maps are simulated from."""

import zlib
from dataclasses import dataclass

import numpy as np

from topmast_core.chemistry.amino_acids import C, N
from topmast_core.maps.density import DensityMap
from topmast_detector.training.nucleotides import NO_NUCLEOTIDES, Nucleotides

HELD_OUT_ONE_IN = 40
NUCLEIC, LIGAND, ION, WATER = range(4)
# Ribosomes and nucleosomes repeat one another, so each group of them stays on one side.
HELD_OUT_GROUPS = {
    "5dm6", "5dm7",  # the large subunit of D. radiodurans; then the nucleosomes
    "1eqz", "1kx5", "1zla", "3mvd", "4kud", "4x23", "5gtc", "5mlu", "6e0p", "6zhx", "7k5y", "7k61",
}  # fmt: skip
TRAINING_GROUPS = {
    "4v5l", "4v8q", "4v90", "4v9h", "4w2e", "1fjg", "4x65",
    "4v85", "4v89", "4wce", "4wfb", "4v9f", "4v5o", "3j7a",
}  # fmt: skip


@dataclass(frozen=True)
class Entry:
    """One structure. Lengths are in Å."""

    name: str
    codes: np.ndarray  # (residues,) amino acid
    chain: np.ndarray  # (residues,) index; a chain is contiguous, N to C
    atoms: np.ndarray  # (residues, 14, 3), NaN where an atom is absent
    b_factors: np.ndarray  # (residues,) Å²
    other_atoms: np.ndarray  # (others, 3)
    other_elements: np.ndarray  # (others,) atomic number
    other_kinds: np.ndarray  # (others,) NUCLEIC, LIGAND or ION
    density: DensityMap | None = None  # its real map; without one, maps are simulated
    resolution: float | None = None  # of that map
    nucleotides: Nucleotides = NO_NUCLEOTIDES  # if their atoms have names; else they are others

    @property
    def has_nucleic_acid(self) -> bool:
        return len(self.nucleotides) > 0 or NUCLEIC in self.other_kinds

    @property
    def bonded(self) -> np.ndarray:
        """(residues - 1,) whether a peptide bond joins each residue to the next."""
        return np.linalg.norm(self.atoms[1:, N] - self.atoms[:-1, C], axis=1) < 2

    @property
    def held_out(self) -> bool:
        """Decided by name, so that an entry stays on its side when the corpus grows."""
        if len(self.nucleotides) and self.name in HELD_OUT_GROUPS | TRAINING_GROUPS:
            return self.density is None and self.name in HELD_OUT_GROUPS
        return self.density is None and zlib.crc32(self.name.encode()) % HELD_OUT_ONE_IN == 0
