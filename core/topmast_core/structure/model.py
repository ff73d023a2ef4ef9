"""A model of one polymer's chains, whole or in part, with each residue's atoms in slots."""

from typing import Annotated, Self, TypedDict

import numpy as np
from pydantic import model_validator

from topmast_core.algorithms.geometry import to_map_frame, unit
from topmast_core.chemistry.polymer import ANCHOR, FOURTH, FRAME, PROTEIN, STEM, OfPolymer, Polymer
from topmast_core.record import Shape
from topmast_core.sequences.entities import PolymerEntity

START_B = 50.0  # Å², until B factors are fitted


def backbone_atoms(
    traced: np.ndarray, codes: np.ndarray, polymer: Polymer = PROTEIN
) -> dict[str, np.ndarray]:
    """A model's `atoms` and `b_factors`, up to the stem, from (residues, 4, 3) traced atoms."""
    atoms = np.full((len(codes), polymer.slots, 3), np.nan)
    atoms[:, FRAME] = traced[:, FRAME]
    # A fourth atom whose direction is uncertain is detected too near the one that holds it.
    holder, length = polymer.fourth_tether
    atoms[:, FOURTH] = traced[:, holder] + length * unit(traced[:, FOURTH] - traced[:, holder])
    atoms[:, STEM] = to_map_frame(polymer.ideal_stem[None], traced[:, FRAME])[:, 0]
    stemless = [code for code, names in enumerate(polymer.atom_names) if len(names) <= STEM]
    atoms[np.isin(codes, stemless), STEM] = np.nan
    return {"atoms": atoms, "b_factors": np.full(atoms.shape[:2], START_B)}


class ModelFacts(TypedDict):
    residues: int
    chains: int
    most_copies: int


class Model(OfPolymer):
    """Residues sorted by chain, then by number. One molecule is one chain, gaps and all."""

    entities: tuple[PolymerEntity, ...]
    chain_entity: Annotated[np.ndarray, Shape("chains", np.int32)]  # index into `entities`
    chain: Annotated[np.ndarray, Shape("residues", np.int32)]
    number: Annotated[np.ndarray, Shape("residues", np.int32)]  # 1-based, in the entity
    codes: Annotated[np.ndarray, Shape("residues", np.uint8)]  # see `Polymer`
    atoms: Annotated[np.ndarray, Shape("residues slots 3")]  # Å in the map's frame; NaN if absent
    b_factors: Annotated[np.ndarray, Shape("residues slots")]  # Å²
    predicted: Annotated[np.ndarray, Shape("residues", np.bool_)]  # from a prediction, not traced

    @model_validator(mode="after")
    def _is_sorted(self) -> Self:
        next_chain = np.diff(self.chain)
        if ((next_chain < 0) | ((next_chain == 0) & (np.diff(self.number) <= 0))).any():
            raise ValueError("residues must be sorted by chain and number, each there once")
        return self

    @model_validator(mode="after")
    def _has_its_polymers_slots(self) -> Self:
        if self.atoms.shape[1] != self.polymer.slots:
            raise ValueError(f"a residue of {self.polymer_name} has {self.polymer.slots} slots")
        return self

    @classmethod
    def empty(cls, polymer: Polymer = PROTEIN) -> Self:
        none = np.zeros(0)
        return cls(
            entities=(), chain_entity=none, chain=none, number=none, codes=none, predicted=none,
            polymer_name=polymer.name, **backbone_atoms(np.zeros((0, 4, 3)), none, polymer),
        )  # fmt: skip

    def followed_by(self, other: Self) -> Self:
        """One model with the entities and chains of both."""
        chains, entities = len(self.chain_entity), len(self.entities)
        return self.join("residues", other.replace(chain=other.chain + chains)).replace(
            entities=self.entities + other.entities,
            chain_entity=np.append(self.chain_entity, other.chain_entity + entities),
        )

    @property
    def anchors(self) -> np.ndarray:
        """(residues, 3) Å."""
        return self.atoms[:, ANCHOR]

    @property
    def present(self) -> np.ndarray:
        """(residues, slots) which atoms are there."""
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
            "chains": len(self.chain_entity),
            "most_copies": int(np.bincount(self.chain_entity, minlength=1).max()),
        }
