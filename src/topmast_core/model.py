"""A protein model, whole or in part."""

from typing import Annotated, Self

import numpy as np
from pydantic import model_validator

from topmast_core.amino_acids import CA
from topmast_core.record import Facts, Record, Shape
from topmast_core.sequences import Protein


class Model(Record):
    """Residues sorted by chain, then by number. One molecule is one chain, gaps and all."""

    proteins: tuple[Protein, ...]
    chain_protein: Annotated[np.ndarray, Shape("chains", np.int32)]  # index into `proteins`
    chain: Annotated[np.ndarray, Shape("residues", np.int32)]
    number: Annotated[np.ndarray, Shape("residues", np.int32)]  # 1-based, in the protein
    codes: Annotated[np.ndarray, Shape("residues", np.uint8)]  # see `amino_acids`
    atoms: Annotated[np.ndarray, Shape("residues 14 3")]  # Å in the map's frame; NaN if absent
    b_factors: Annotated[np.ndarray, Shape("residues 14")]  # Å²
    predicted: Annotated[np.ndarray, Shape("residues", np.bool_)]  # from a prediction, not traced

    @model_validator(mode="after")
    def _is_sorted(self) -> Self:
        next_chain = np.diff(self.chain)
        if ((next_chain < 0) | ((next_chain == 0) & (np.diff(self.number) <= 0))).any():
            raise ValueError("residues must be sorted by chain and number, each there once")
        return self

    @property
    def cas(self) -> np.ndarray:
        """(residues, 3) Å."""
        return self.atoms[:, CA]

    @property
    def consecutive(self) -> np.ndarray:
        """(residues - 1,) whether each residue's successor in its molecule is the next row."""
        return (np.diff(self.chain) == 0) & (np.diff(self.number) == 1)

    def facts(self) -> Facts:
        return {
            "residues": len(self.codes),
            "chains": len(self.chain_protein),
            "most_copies": int(np.bincount(self.chain_protein, minlength=1).max()),
        }
