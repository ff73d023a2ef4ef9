"""A model as simulation programs want it: a PDB file in which no chain has a gap."""

from string import ascii_uppercase

import gemmi
import numpy as np

from topmast_core.amino_acids import LETTERS, UNKNOWN
from topmast_core.errors import InputError
from topmast_core.model import Model
from topmast_core.model_io import to_structure
from topmast_core.sequences import Protein

MOST_RESIDUES = 9999  # that a PDB file can number


def as_stretches(model: Model) -> Model:
    """Each unbroken stretch as a chain and a protein, numbered on through all; UNK is alanine."""
    if len(model.codes) > MOST_RESIDUES:
        raise InputError(f"Only the built-in refiner takes over {MOST_RESIDUES:,} residues.")
    codes = np.where(model.codes == UNKNOWN, LETTERS.index("A"), model.codes)
    breaks = np.append(False, ~model.consecutive)
    sequences = ["".join(LETTERS[c] for c in own) for own in np.split(codes, breaks.nonzero()[0])]
    return model.replace(
        proteins=tuple(Protein(name="", letters=letters) for letters in sequences),
        chain_protein=np.arange(len(sequences)),
        chain=np.cumsum(breaks),
        number=np.arange(len(codes)) + 1,
        codes=codes,
    )


def to_pdb(stretches: Model) -> str:
    structure = to_structure(stretches)
    for index, chain in enumerate(structure[0]):
        chain.name = ascii_uppercase[index % len(ascii_uppercase)]
    return structure.make_pdb_string(gemmi.PdbWriteOptions(minimal=True, cryst1_record=False))
