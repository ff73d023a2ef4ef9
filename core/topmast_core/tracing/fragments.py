"""Fragments: stretches of backbone with a place in a sequence, which may contradict each other."""

from typing import Annotated, Self, TypedDict

import numpy as np

from topmast_core.chemistry.polymer import ANCHOR, PROTEIN, OfPolymer, Polymer
from topmast_core.record import Shape
from topmast_core.sequences.entities import Sequences


class FragmentFacts(TypedDict):
    fragments: int


class Fragments(OfPolymer):
    """A library, one row a residue. A fragment runs forwards, through consecutive positions.

    Scores are log odds against there being nothing at that place, so that they add up along a
    fragment and compare between libraries, whatever made them.
    """

    starts: Annotated[np.ndarray, Shape("rows", np.bool_)]  # a new fragment begins at this row
    entity: Annotated[np.ndarray, Shape("rows", np.int32)]  # index into the job's sequences
    position: Annotated[np.ndarray, Shape("rows", np.int32)]  # 0-based, in that entity
    atoms: Annotated[np.ndarray, Shape("rows 4 3")]  # Å, the polymer's traced atoms
    score: Annotated[np.ndarray, Shape("rows")]
    link_score: Annotated[np.ndarray, Shape("rows")]  # of the bond to the row before; 0 at a start
    predicted: Annotated[np.ndarray, Shape("rows", np.bool_)]  # from a prediction, not traced

    @classmethod
    def empty(cls, polymer: Polymer = PROTEIN) -> Self:
        none = np.zeros(0)
        return cls(
            starts=none, entity=none, position=none, atoms=np.zeros((0, 4, 3)),
            score=none, link_score=none, predicted=none, polymer_name=polymer.name,
        )  # fmt: skip

    @classmethod
    def pooled(cls, libraries: list[Self]) -> Self:
        """One library with the fragments of all."""
        return libraries[0].join("rows", *libraries[1:]) if libraries else cls.empty()

    @property
    def anchors(self) -> np.ndarray:
        """(rows, 3) Å."""
        return self.atoms[:, ANCHOR]

    @property
    def fragment(self) -> np.ndarray:
        """(rows,) which fragment each row is in, counted from 0."""
        return np.cumsum(self.starts) - 1

    @property
    def totals(self) -> np.ndarray:
        """(fragments,) the score of each, links included."""
        return np.bincount(self.fragment, self.score + self.link_score)

    @property
    def heads(self) -> np.ndarray:
        """(fragments,) the first row of each."""
        return np.flatnonzero(self.starts)

    @property
    def tails(self) -> np.ndarray:
        """(fragments,) the last row of each."""
        return np.flatnonzero(np.roll(self.starts, -1))

    @property
    def place(self) -> np.ndarray:
        """(rows,) one number for a row's entity and position, which sorts by both."""
        return self.entity.astype(np.int64) << 32 | self.position

    def rows_where(self, kept: np.ndarray) -> Self:
        """Only the (rows,) `kept`; a fragment that loses its middle becomes two."""
        starts = self.starts | ~np.roll(kept, 1)
        cut = self.replace(starts=starts, link_score=np.where(starts, 0, self.link_score))
        return cut.select("rows", kept)

    def codes(self, sequences: Sequences) -> np.ndarray:
        """(rows,) the code of the letter at each row's position."""
        codes = [entity.codes for entity in sequences.entities]
        offsets = np.cumsum([0, *map(len, codes)])
        return np.concatenate([np.zeros(0, np.uint8), *codes])[offsets[self.entity] + self.position]

    def facts(self) -> FragmentFacts:
        return {"fragments": int(self.starts.sum())}
