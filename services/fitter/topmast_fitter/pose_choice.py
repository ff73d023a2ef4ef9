"""Choosing among poses so that no two bodies take the same place."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from topmast_fitter.poses import Poses
from topmast_fitter.vesper import SIGNIFICANT, Body

CLASH_DISTANCE = 3.0  # Å between Cα
MOST_CLASHING = 0.1  # share of a body's residues; a wrong loop may run through a neighbour


@dataclass(frozen=True)
class Placement:
    body: int  # index into the bodies that were packed
    rotation: np.ndarray  # (3, 3)
    shift: np.ndarray  # (3,) Å
    significance: float  # standard deviations above wrong poses

    def apply(self, points: np.ndarray) -> np.ndarray:
        return points @ self.rotation + self.shift


class Space:
    """The room that bodies have taken so far."""

    def __init__(self) -> None:
        self._trees: list[KDTree] = []

    def claim(self, cas: np.ndarray) -> bool:
        """Take the room of (n, 3) Cα, unless too many of them clash."""
        low, high = cas.min(axis=0) - CLASH_DISTANCE, cas.max(axis=0) + CLASH_DISTANCE
        clashing = np.zeros(len(cas), bool)
        for tree in self._trees:
            if (tree.mins < high).all() and (tree.maxes > low).all():
                clashing |= np.isfinite(tree.query(cas, distance_upper_bound=CLASH_DISTANCE)[0])
        if clashing.mean() > MOST_CLASHING:
            return False
        self._trees.append(KDTree(cas))
        return True


def pack(bodies: list[Body], poses: list[Poses]) -> list[Placement]:
    """Every significant pose that does not clash with a better one, best first."""
    offers = [
        Placement(body, own.rotation[index], own.shift[index], float(own.score[index]))
        for body, own in enumerate(poses)
        for index in np.flatnonzero(own.score >= SIGNIFICANT)
    ]
    offers.sort(key=lambda offer: -offer.significance)
    space = Space()
    return [offer for offer in offers if space.claim(offer.apply(bodies[offer.body].anchors))]
