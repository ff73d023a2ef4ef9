"""What the map says of the sequences that a model was built from."""

from typing import Annotated

import numpy as np

from topmast_core.record import Record, Shape
from topmast_core.structure.model import Model

CONFIRMED = 12.0  # log odds of support, which shuffled sequences do not reach
# Only density that could have confirmed a sequence can refute one.
LEGIBLE, LEGIBLE_TOTAL = 0.2, 20.0  # log odds for each residue, and for all of them
SHORTFALL = 0.25  # of what it could have given, which a wrong sequence stays under
ASTRAY = 0.25  # the mean chance of being in place, under which a legible stretch loses its names
SHORTEST_ASTRAY = 10  # residues; fewer would not be traced again without a sequence
CHANGED, SURELY_IN_PLACE = 0.2, 0.8  # chances, for a letter to be listed as not the specimen's


class SequenceCheck(Record):
    in_place: Annotated[np.ndarray, Shape("residues")]  # the chance that its number is right
    same_letter: Annotated[np.ndarray, Shape("residues")]  # then, that the letter there is
    identity: Annotated[np.ndarray, Shape("residues")]  # of its chain, if a relative; else NaN
    support: Annotated[np.ndarray, Shape("residues")]  # log odds that its chain's sequence is there
    legibility: Annotated[np.ndarray, Shape("residues")]  # log odds that the true one would gain

    @property
    def confirmed(self) -> np.ndarray:
        """(residues,) whether its chain's side chains show the sequence to be in the map."""
        return self.support >= CONFIRMED

    @property
    def changed(self) -> np.ndarray:
        """(residues,) whether the density shows another amino acid than the sequence has."""
        return (self.same_letter < CHANGED) & (self.in_place >= SURELY_IN_PLACE)

    def refutes(self, rows: np.ndarray) -> bool:
        """Whether the density at some rows would have confirmed the true sequence, and did not."""
        could, did = self.legibility[rows].sum(), self.support[rows].max(initial=0)
        legible = could >= max(LEGIBLE * len(rows), LEGIBLE_TOTAL)
        return bool(legible and did < min(CONFIRMED, SHORTFALL * could))

    def astray(self, model: Model) -> np.ndarray:
        """(residues,) those in stretches of clear backbone that are not what they are called."""
        stretch = np.cumsum(model.starts) - 1
        sizes = np.bincount(stretch)
        in_place, legibility, predicted = (
            np.bincount(stretch, values) / sizes
            for values in (self.in_place, self.legibility, model.predicted)
        )
        lost = (in_place < ASTRAY) & (legibility >= LEGIBLE) & (predicted == 0)
        return (lost & (sizes >= SHORTEST_ASTRAY))[stretch]
