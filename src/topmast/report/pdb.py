"""The model in the older PDB format, whose columns have fixed widths."""

import gemmi
import numpy as np

MOST_ATOMS = 99_999  # with one TER record for each chain
NUMBERS = range(-999, 10_000)
COORDINATES = (-999.999, 9999.999)  # Å


def as_pdb(structure: gemmi.Structure, atoms: np.ndarray) -> str | None:
    """None if the model, whose (atoms, 3) positions are given, does not fit."""
    chains = structure[0]
    fits = (
        len(atoms) + len(chains) <= MOST_ATOMS
        and COORDINATES[0] <= atoms.min() <= atoms.max() <= COORDINATES[1]
        and all(len(chain.name) == 1 for chain in chains)
        and all(r.seqid.num in NUMBERS and len(r.name) <= 3 for chain in chains for r in chain)
    )
    return structure.make_pdb_string() if fits else None
