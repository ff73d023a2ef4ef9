"""A protein model, whole or in part."""

from typing import Annotated, Self, TypedDict

import numpy as np
from pydantic import model_validator

from topmast_core.amino_acids import CA, CB, GLYCINE, SLOTS, C, O
from topmast_core.geometry import IDEAL_CB, to_map_frame, unit
from topmast_core.record import Record, Shape
from topmast_core.sequences import Protein

START_B = 50.0  # Å², until B factors are fitted
CARBONYL_LENGTH = 1.23  # Å


def backbone_atoms(detected: np.ndarray, codes: np.ndarray) -> dict[str, np.ndarray]:
    """A model's `atoms` and `b_factors`, up to Cβ, from (residues, 4, 3) N, Cα, C and O."""
    atoms = np.full((len(codes), SLOTS, 3), np.nan)
    atoms[:, :O] = detected[:, :O]
    # An O whose direction is uncertain is detected too near its C.
    atoms[:, O] = detected[:, C] + CARBONYL_LENGTH * unit(detected[:, O] - detected[:, C])
    atoms[:, CB] = to_map_frame(IDEAL_CB[None], detected[:, :O])[:, 0]
    atoms[codes == GLYCINE, CB] = np.nan
    return {"atoms": atoms, "b_factors": np.full(atoms.shape[:2], START_B)}


class ModelFacts(TypedDict):
    residues: int
    chains: int
    most_copies: int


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

    @classmethod
    def empty(cls) -> Self:
        none = np.zeros(0)
        return cls(
            proteins=(), chain_protein=none, chain=none, number=none, codes=none, predicted=none,
            **backbone_atoms(np.zeros((0, 4, 3)), none),
        )  # fmt: skip

    def followed_by(self, other: Self) -> Self:
        """One model with the proteins and chains of both."""
        chains, proteins = len(self.chain_protein), len(self.proteins)
        return self.join("residues", other.replace(chain=other.chain + chains)).replace(
            proteins=self.proteins + other.proteins,
            chain_protein=np.append(self.chain_protein, other.chain_protein + proteins),
        )

    @property
    def cas(self) -> np.ndarray:
        """(residues, 3) Å."""
        return self.atoms[:, CA]

    @property
    def present(self) -> np.ndarray:
        """(residues, 14) which atoms are there."""
        return ~np.isnan(self.atoms[..., 0])

    @property
    def points(self) -> np.ndarray:
        """(atoms, 3) Å, of those that are there."""
        return self.atoms[self.present]

    @property
    def consecutive(self) -> np.ndarray:
        """(residues - 1,) whether each residue's successor in its molecule is the next row."""
        return (np.diff(self.chain) == 0) & (np.diff(self.number) == 1)

    @property
    def starts(self) -> np.ndarray:
        """(residues,) whether an unbroken stretch begins at each residue."""
        return np.append(True, ~self.consecutive)[: len(self.codes)]

    def facts(self) -> ModelFacts:
        return {
            "residues": len(self.codes),
            "chains": len(self.chain_protein),
            "most_copies": int(np.bincount(self.chain_protein, minlength=1).max()),
        }
