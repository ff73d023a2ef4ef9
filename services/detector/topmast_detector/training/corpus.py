"""The structures that training maps are simulated from, and the shards that hold them."""

import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from topmast_core.chemistry.amino_acids import ATOM_NAMES, NAMES, SLOTS, UNKNOWN, C, N
from topmast_core.errors import InputError
from topmast_core.maps.density import DensityMap
from topmast_detector.training.nucleotides import NO_NUCLEOTIDES, Nucleotides, gather

HELD_OUT_ONE_IN = 40
NUCLEIC, LIGAND, ION, _WATER = range(4)
# Ribosomes and nucleosomes repeat one another, so each group of them stays on one side.
HELD_OUT_GROUPS = {
    "5dm6", "5dm7",  # the large subunit of D. radiodurans; then the nucleosomes
    "1eqz", "1kx5", "1zla", "3mvd", "4kud", "4x23", "5gtc", "5mlu", "6e0p", "6zhx", "7k5y", "7k61",
}  # fmt: skip
TRAINING_GROUPS = {
    "4v5l", "4v8q", "4v90", "4v9h", "4w2e", "1fjg", "4x65",
    "4v85", "4v89", "4wce", "4wfb", "4v9f", "4v5o", "3j7a",
}  # fmt: skip

_AMINO_CODES = {name: code for code, name in enumerate(NAMES)}
_AMINO_SLOTS = [{name: slot for slot, name in enumerate(names)} for names in ATOM_NAMES]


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


def read_shard(path: Path) -> list[Entry]:
    shard = dict(np.load(path))
    if "atom_names" in shard:
        return [_named_entry(shard, index) for index in range(len(shard["ids"]))]
    atoms = shard["ca"][:, None] + np.float32(0.01) * shard["atom14"]
    atoms[~shard["mask"]] = np.nan
    entries = []
    for index, name in enumerate(shard["ids"]):
        residues = slice(*shard["res_start"][index : index + 2])
        others = slice(*shard["other_start"][index : index + 2])
        entries.append(
            Entry(
                str(name),
                shard["aa"][residues],
                shard["chain"][residues],
                atoms[residues],
                shard["bfactor"][residues].astype(np.float32),
                shard["other_xyz"][others],
                shard["other_z"][others],
                shard["other_kind"][others],
            )
        )
    return entries


def _named_entry(shard: dict[str, np.ndarray], index: int) -> Entry:
    """From a shard in which every atom has its name. Water is left out."""
    first, last = shard["residue_start"][index : index + 2]
    names, kinds = shard["residue_name"][first:last], shard["kind"][first:last]
    starts = shard["atom_start"][first : last + 1]
    own, owners = slice(starts[0], starts[-1]), np.repeat(np.arange(len(names)), np.diff(starts))
    positions = shard["anchor"][first:last][owners] + np.float32(0.01) * shard["offset"][own]
    atom_names, b_factors = shard["atom_names"][shard["atom_name"][own]], shard["b"][own]

    codes = np.array([_AMINO_CODES.get(name, UNKNOWN) for name in names.tolist()], np.uint8)
    named = zip(codes[owners].tolist(), atom_names.tolist(), strict=True)
    slots = np.array([_AMINO_SLOTS[code].get(name, -1) for code, name in named])
    atoms = np.full((len(names), SLOTS, 3), np.nan, np.float32)
    atoms[owners[slots >= 0], slots[slots >= 0]] = positions[slots >= 0]
    protein = (kinds == 0) & (codes != UNKNOWN) & ~np.isnan(atoms[:, :3]).any(axis=(1, 2))

    other_kinds = np.array([LIGAND, NUCLEIC, NUCLEIC, LIGAND, LIGAND, ION, _WATER])[kinds[owners]]
    nucleic, others = other_kinds == NUCLEIC, ~protein[owners] & (other_kinds != _WATER)
    nucleotides, taken = gather(
        names, owners[nucleic], atom_names[nucleic], positions[nucleic], b_factors[nucleic]
    )
    others[nucleic] = ~taken
    return Entry(
        str(shard["ids"][index]),
        codes[protein],
        shard["chain"][first:last][protein],
        atoms[protein],
        shard["b"][starts[:-1]][protein].astype(np.float32),
        positions[others],
        shard["element"][own][others],
        other_kinds[others],
        nucleotides=nucleotides,
    )


def read_corpus(folder: Path) -> list[Entry]:
    """Every entry in a folder of shards or, if it has none, of PDB and mmCIF files."""
    if shards := sorted(folder.glob("*.npz")):
        return [entry for shard in shards for entry in read_shard(shard)]
    from topmast_detector.training.structure_files import read_structures  # shards need no gemmi

    if entries := read_structures(folder):
        return entries
    raise InputError(f"{folder} holds no shards, and no PDB or mmCIF file with a polymer in it.")
