"""The structures that training maps are simulated from, and the shards that hold them."""

from pathlib import Path

import numpy as np

from topmast_core.chemistry.amino_acids import ATOM_NAMES, NAMES, SLOTS, UNKNOWN
from topmast_core.errors import InputError
from topmast_detector.training.entry import ION, LIGAND, NUCLEIC, WATER, Entry
from topmast_detector.training.nucleotides import gather

_AMINO_CODES = {name: code for code, name in enumerate(NAMES)}
_AMINO_SLOTS = [{name: slot for slot, name in enumerate(names)} for names in ATOM_NAMES]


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

    other_kinds = np.array([LIGAND, NUCLEIC, NUCLEIC, LIGAND, LIGAND, ION, WATER])[kinds[owners]]
    nucleic, others = other_kinds == NUCLEIC, ~protein[owners] & (other_kinds != WATER)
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
