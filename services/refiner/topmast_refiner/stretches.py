"""A model as simulation programs want it: a PDB file in which no chain has a gap."""

from itertools import cycle
from string import ascii_uppercase

import gemmi
import numpy as np

from topmast_core.amino_acids import LETTERS, UNKNOWN
from topmast_core.errors import InputError
from topmast_core.model import Model
from topmast_core.model_io import to_mmcif
from topmast_core.sequences import Protein

MOST_RESIDUES = 9999  # that a PDB file can number


def as_stretches(model: Model) -> Model:
    """Each unbroken stretch as a chain and a protein, with alanine for UNK."""
    if len(model.codes) > MOST_RESIDUES:
        raise InputError(f"Only the built-in refiner takes over {MOST_RESIDUES:,} residues.")
    codes = np.where(model.codes == UNKNOWN, LETTERS.index("A"), model.codes)
    breaks = np.append(False, ~model.consecutive)
    sequences = ["".join(LETTERS[c] for c in own) for own in np.split(codes, breaks.nonzero()[0])]
    return model.replace(
        proteins=tuple(Protein(name="", letters=letters) for letters in sequences),
        chain_protein=np.arange(len(sequences)),
        chain=np.cumsum(breaks),
        number=np.concatenate([np.arange(len(letters)) + 1 for letters in sequences]),
        codes=codes,
    )


def to_gemmi(model: Model) -> gemmi.Structure:
    return gemmi.read_structure_string(to_mmcif(model), format=gemmi.CoorFormat.Mmcif)


def to_pdb(stretches: Model) -> str:
    """Residues are numbered on from one chain to the next, as Rosetta counts them."""
    structure, offset = to_gemmi(stretches), 0
    structure.connections.clear()
    structure.cispeps.clear()
    for chain, protein, name in zip(structure[0], stretches.proteins, cycle(ascii_uppercase)):
        chain.name = name
        for residue in chain:
            residue.seqid = gemmi.SeqId((residue.label_seq or 0) + offset, " ")
        offset += len(protein.letters)
    return structure.make_pdb_string(gemmi.PdbWriteOptions(minimal=True, cryst1_record=False))
