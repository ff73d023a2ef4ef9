"""Steps 1 to 4 for one part of the sweep: one set of dense points, and several trees on it."""

from itertools import cycle, islice
from typing import Annotated

import numpy as np

from topmast_core.maps.density import DensityMap
from topmast_core.record import Record, Shape
from topmast_core.sequences.entities import PolymerEntity
from topmast_core.stage import report_progress
from topmast_tracer.mainmast.dense_points import find_dense_points
from topmast_tracer.mainmast.long_paths import hang, longest_path
from topmast_tracer.mainmast.path_profile import profile_along
from topmast_tracer.mainmast.sharpening import sharpen
from topmast_tracer.mainmast.size_threading import Trace, thread_both_ways
from topmast_tracer.mainmast.spanning_tree import join_points
from topmast_tracer.mainmast.tabu_search import search_tree

PRICES = (15.0, 30.0, 8.0)  # Å that paths must gain for a unit of edge cost; the trees take turns
CA_STEPS = (3.3, 3.65)  # Å: under 3.8, since a ridge is shorter than its chain
FEWEST_RESIDUES = 10  # of a trace


class DenseTree(Record):
    points: Annotated[np.ndarray, Shape("points 3")]  # Å
    edges: Annotated[np.ndarray, Shape("edges 2", np.int32)]  # points
    path: Annotated[np.ndarray, Shape("path", np.int32)]  # the points of the longest, in order


class Traces(Record):
    traces: tuple[Trace, ...]  # the best threaded first
    tree: DenseTree | None  # that the first was threaded on


def trace(
    density: DensityMap,
    protein: PolymerEntity,
    *,
    b_factor: float,
    threshold: float,
    sigma: float,
    trees: int,
    rounds: int,
    seed: list[int],
) -> Traces:
    """`threshold` is a share of the contour, which is 1 in the map; `sigma` is in Å."""
    density = sharpen(density, b_factor)
    points = find_dense_points(density, threshold, sigma)
    if len(points.positions) < FEWEST_RESIDUES:
        return Traces(traces=(), tree=None)
    graph, rng = join_points(density, points.positions), np.random.default_rng(seed)
    found = []
    for done, price in enumerate(islice(cycle(PRICES), trees), 1):
        chosen = search_tree(graph, price, rounds, rng)
        path = longest_path(*hang(graph, chosen))
        tree = DenseTree(points=points.positions, edges=graph.ends[chosen], path=path)
        profile = profile_along(density, points, graph, path)
        for step in CA_STEPS:
            both = thread_both_ways(profile, protein.codes, step)
            found += [(each, tree) for each in both if len(each.anchors) >= FEWEST_RESIDUES]
        report_progress(done / trees)
    found.sort(key=lambda pair: -pair[0].score)
    return Traces(traces=tuple(each for each, _ in found), tree=found[0][1] if found else None)
