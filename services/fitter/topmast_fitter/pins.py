"""Anchors: traced residues that a template agrees with, and bending the template onto them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from topmast_core.algorithms.geometry import superpose
from topmast_core.tracing.fragments import Fragments
from topmast_fitter.templates import Template

MATCH_DISTANCE = 1.5  # Å between Cα
BENDING_DISTANCE = 2.5  # Å, within which a traced residue draws the template to it
SHORTEST_ISLAND = 5  # consecutive matched residues
BENDING_ROUNDS = 8
LOCAL_PINS = 16  # the nearest, by which a residue is moved
SMOOTHING = 1.5  # residues, over which what is left of the misfit is spread
NONE = -1
_APART = 1000.0  # Å along a fourth axis, between different sequence positions


@dataclass(frozen=True)
class Traced:
    """What was traced of one protein, in all its copies and with all its contradictions."""

    rows: Fragments

    @classmethod
    def of(cls, library: Fragments, entity: int) -> Self:
        return cls(library.select("rows", library.entity == entity))

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(np.column_stack([self.rows.anchors, _APART * self.rows.position]))

    def nearest(self, position: np.ndarray, cas: np.ndarray, reach: float) -> np.ndarray:
        """(n,) the row with the same position within `reach` Å of each Cα, or NONE."""
        keys = np.column_stack([cas, _APART * position])
        distances, rows = self._tree.query(keys, distance_upper_bound=reach)
        return np.where(np.isfinite(distances), rows, NONE)

    def repeats(self, rows: np.ndarray) -> list[int]:
        """The rows that say the same as any of `rows`, since libraries repeat each other."""
        alike = self._tree.query_ball_point(self._tree.data[rows], MATCH_DISTANCE)
        return [row for found in alike for row in found]

    def pins(self, position: np.ndarray, cas: np.ndarray, reach: float) -> np.ndarray:
        """As `nearest`, less the islands that are short enough to be chance."""
        rows = self.nearest(position, cas, reach)
        island = np.cumsum(rows == NONE)
        long = np.bincount(island, rows != NONE)[island] >= SHORTEST_ISLAND
        return np.where(long, rows, NONE)


def bend(template: Template, atoms: np.ndarray, traced: Traced) -> tuple[np.ndarray, np.ndarray]:
    """A placed template's (residues, 4, 3) atoms bent to follow the trace, and its pins.

    Each residue moves with the pins nearest to it, and each round reaches a little further,
    so a match grows through hinges and drifts that no one rigid motion could follow.
    """
    pins = np.full(len(atoms), NONE)
    for _ in range(BENDING_ROUNDS):
        found = traced.pins(template.position, atoms[:, 1], BENDING_DISTANCE)
        held = np.flatnonzero(found != NONE)
        if len(held) < LOCAL_PINS or np.array_equal(found != NONE, pins != NONE):
            break
        pins, own, targets = found, template.anchors[held], traced.rows.anchors[found[held]]
        near = KDTree(own).query(template.anchors, LOCAL_PINS)[1]
        rotation, shift = superpose(own[near], targets[near])
        atoms = template.atoms @ rotation + shift[:, None]
        left = ndimage.gaussian_filter1d(targets - atoms[held, 1], SMOOTHING, axis=0)
        along = [np.interp(template.position, template.position[held], axis) for axis in left.T]
        atoms = atoms + np.transpose(along)[:, None]
    return atoms, pins
