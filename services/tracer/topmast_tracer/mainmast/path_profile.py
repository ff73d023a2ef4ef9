"""Step 4, first half: the course of a path, and how much density hangs from each part of it."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.sparse import csgraph
from scipy.spatial import KDTree

from topmast_core.maps.density import DensityMap
from topmast_tracer.mainmast.dense_points import DensePoints
from topmast_tracer.mainmast.spanning_tree import Graph

SPACING = 0.5  # Å between the samples of a path
JITTER, BEND = 0.75, 2.0  # Å along the path: finer turns are noise, and broader ones are exact
LONGEST_SIDE_CHAIN = 7.0  # Å
OFF_PATH = (0.7, 2.7)  # Å from the path, between which a point counts more and more as side chain
SIDE_CHAIN_SPREAD = 1.0  # Å along the path
NEIGHBOURHOOD = 30.0  # Å along the path, in which density is about equally strong


@dataclass(frozen=True)
class Profile:
    positions: np.ndarray  # (samples, 3) Å: where a Cα could be
    density: np.ndarray  # (samples,) on the path, where the contour is 1
    bulk: np.ndarray  # (samples,) of side chains, which is about 1 on average

    def reversed(self) -> "Profile":
        return Profile(self.positions[::-1], self.density[::-1], self.bulk[::-1])


def profile_along(
    density: DensityMap, points: DensePoints, graph: Graph, path: np.ndarray
) -> Profile:
    """The profile of a path through (n,) dense points."""
    corners = points.positions[path]
    arc = np.append(0, np.linalg.norm(np.diff(corners, axis=0), axis=1).cumsum())
    marks = np.arange(0, arc[-1] + SPACING, SPACING)
    ridge = _smoothed(np.column_stack([np.interp(marks, arc, axis) for axis in corners.T]), JITTER)

    # Each point hangs from the part of the path that it reaches through the strongest density.
    resistances = graph.matrix(graph.lengths * np.exp(2 * graph.costs))
    sources = csgraph.dijkstra(
        resistances, directed=False, indices=path, min_only=True, return_predecessors=True
    )[2]
    samples = np.zeros(len(sources), int)
    samples[path] = arc / SPACING
    reach = np.linalg.norm(points.positions - points.positions[sources], axis=1)
    masses = points.masses * np.interp(KDTree(ridge).query(points.positions)[0], OFF_PATH, (0, 1))
    masses = np.bincount(samples[sources], masses * (reach < LONGEST_SIDE_CHAIN), len(marks))
    usual = _smoothed(masses, NEIGHBOURHOOD) + 0.2 * masses.mean() + 1e-9
    return Profile(
        positions=2 * ridge - _smoothed(ridge, BEND),  # a ridge cuts corners, and Cα are at them
        density=density.at(ridge),
        bulk=np.sqrt(_smoothed(masses, SIDE_CHAIN_SPREAD) / usual),
    )


def _smoothed(values: np.ndarray, sigma: float) -> np.ndarray:
    return ndimage.gaussian_filter1d(values, sigma / SPACING, axis=0, mode="nearest")
