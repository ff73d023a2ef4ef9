"""The structures that training maps are simulated from, and the shards that hold them."""

import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from topmast_core.chemistry.amino_acids import C, N
from topmast_core.errors import InputError
from topmast_core.maps.density import DensityMap

HELD_OUT_ONE_IN = 40
NUCLEIC, LIGAND, ION = range(3)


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

    @property
    def bonded(self) -> np.ndarray:
        """(residues - 1,) whether a peptide bond joins each residue to the next."""
        return np.linalg.norm(self.atoms[1:, N] - self.atoms[:-1, C], axis=1) < 2

    @property
    def held_out(self) -> bool:
        """Decided by name, so that an entry stays on its side when the corpus grows."""
        return self.density is None and zlib.crc32(self.name.encode()) % HELD_OUT_ONE_IN == 0


def read_shard(path: Path) -> list[Entry]:
    shard = dict(np.load(path))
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


def read_corpus(folder: Path) -> list[Entry]:
    """Every entry in a folder of shards or, if it has none, of PDB and mmCIF files."""
    if shards := sorted(folder.glob("*.npz")):
        return [entry for shard in shards for entry in read_shard(shard)]
    from topmast_detector.training.structure_files import read_structures  # shards need no gemmi

    if entries := read_structures(folder):
        return entries
    raise InputError(f"{folder} holds no shards, and no PDB or mmCIF file with a protein in it.")
