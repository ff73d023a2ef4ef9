"""A model as simulation programs want it: a PDB file in which no chain has a gap."""

from itertools import cycle, islice
from string import ascii_uppercase

import gemmi
import numpy as np

from topmast_core.chemistry.amino_acids import LETTERS, UNKNOWN
from topmast_core.errors import InputError
from topmast_core.sequences.entities import PolymerEntity
from topmast_core.structure.from_model import as_structure
from topmast_core.structure.model import Model
from topmast_core.structure.writing import to_gemmi

MOST_RESIDUES = 9999  # that a PDB file can number


def as_stretches(model: Model) -> Model:
    """Each unbroken stretch as a chain and a protein, with alanine for UNK."""
    if len(model.codes) > MOST_RESIDUES:
        raise InputError(f"Only the built-in refiner takes over {MOST_RESIDUES:,} residues.")
    codes = np.where(model.codes == UNKNOWN, LETTERS.index("A"), model.codes)
    breaks = np.append(False, ~model.consecutive)
    sequences = ["".join(LETTERS[c] for c in own) for own in np.split(codes, breaks.nonzero()[0])]
    return model.replace(
        entities=tuple(PolymerEntity(name="", letters=letters) for letters in sequences),
        chain_entity=np.arange(len(sequences)),
        chain=np.cumsum(breaks),
        number=np.concatenate([np.arange(len(letters)) + 1 for letters in sequences]),
        codes=codes,
    )


def to_pdb(stretches: Model) -> str:
    """Residues are numbered on from one chain to the next, as Rosetta counts them."""
    structure = as_structure(stretches)
    offsets = np.cumsum([0, *(len(entity.letters) for entity in stretches.entities)])
    plain = structure.replace(
        chains=tuple(islice(cycle(ascii_uppercase), len(structure.chains))),
        residues=structure.residues.replace(number=stretches.number + offsets[stretches.chain]),
        links=(),
    )
    return to_gemmi(plain).make_pdb_string(gemmi.PdbWriteOptions(minimal=True, cryst1_record=False))
