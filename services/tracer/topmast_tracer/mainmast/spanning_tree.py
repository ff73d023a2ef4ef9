"""Step 2: the edges that may join dense points, and their minimum spanning tree."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.spatial import Delaunay

from topmast_core.execution.compiling import compiled
from topmast_core.maps.density import DensityMap

EDGE_SAMPLES = 5  # places along an edge where its weakest density is looked for
FAINTEST = 0.1  # of the contour; anything weaker is solvent
# An edge costs the logarithm of length ** LENGTH_POWER / density ** DENSITY_POWER.
LENGTH_POWER, DENSITY_POWER = 0.2, 1.0  # the paper goes by length alone
LOCAL_RADIUS = 4.0  # Å, of the local trees whose edges tabu search may swap in
LONGEST_SPARE = 6.0  # Å, of an edge that is not in the minimum tree


class Graph(NamedTuple):
    """Edges between dense points. A point's own are `edges_at[first[point]:first[point + 1]]`."""

    ends: np.ndarray  # (edges, 2) points
    lengths: np.ndarray  # (edges,) Å
    worths: np.ndarray  # (edges,) Å: what each adds to a path, which is less in weak density
    costs: np.ndarray  # (edges,)
    first: np.ndarray  # (points + 1,)
    edges_at: np.ndarray  # (2 × edges,)

    def matrix(self, values: np.ndarray) -> sparse.csr_array:
        """(points, points) with one of (edges,) values for each edge."""
        count = len(self.first) - 1
        return sparse.csr_array((values, self.ends.T.astype(np.int32)), (count, count))


def join_points(density: DensityMap, points: np.ndarray) -> Graph:
    """The edges of (n, 3) points that are in the minimum tree, or in a local one.

    The map is on a scale where the contour is 1.
    """
    first, neighbours = Delaunay(points, qhull_options="QJ").vertex_neighbor_vertices
    ends = np.column_stack([np.repeat(np.arange(len(points)), np.diff(first)), neighbours])
    ends = ends[ends[:, 0] < ends[:, 1]]
    a, b = points[ends.T]
    lengths = np.linalg.norm(a - b, axis=1).astype(float)
    along = np.linspace(0, 1, EDGE_SAMPLES)[:, None, None]
    weakest = np.maximum(density.at(a + along * (b - a)).min(axis=0), FAINTEST)
    worths = lengths * np.minimum(weakest, 1)
    costs = LENGTH_POWER * np.log(lengths) - DENSITY_POWER * np.log(weakest)

    def graph_of(rows: np.ndarray) -> Graph:
        counts = np.bincount(ends[rows].ravel(), minlength=len(points))
        edges_at = np.argsort(ends[rows].ravel(), kind="stable") // 2
        first = np.append(0, np.cumsum(counts))
        return Graph(ends[rows], lengths[rows], worths[rows], costs[rows], first, edges_at)

    order = np.argsort(costs, kind="stable")
    spare = (lengths < LONGEST_SPARE) & (weakest > FAINTEST)
    order = order[spare[order] | minimum_tree(graph_of(order))]
    return graph_of(order[_in_local_trees(graph_of(order), points, LOCAL_RADIUS)])


def minimum_tree(graph: Graph) -> np.ndarray:
    """(edges,) which are in the minimum spanning tree."""
    ranks = graph.costs.argsort(kind="stable").argsort() + 1.0  # positive, and each names its edge
    return np.isin(ranks, csgraph.minimum_spanning_tree(graph.matrix(ranks)).data)


@compiled
def _in_local_trees(graph: Graph, points: np.ndarray, radius: float) -> np.ndarray:
    """(edges,) false where cheaper edges join the same ends within a ball round them.

    The edges are in order of cost.
    """
    kept = np.zeros(len(graph.ends), np.bool_)
    seen_by, stack = np.full(len(points), -1), np.empty(len(points), np.int64)
    for edge in range(len(kept)):
        start, goal = graph.ends[edge, 0], graph.ends[edge, 1]
        stack[0], seen_by[start], height = start, edge, 1
        while height and seen_by[goal] != edge:
            height -= 1
            point = stack[height]
            for way in graph.edges_at[graph.first[point] : graph.first[point + 1]]:
                other = graph.ends[way, 0] + graph.ends[way, 1] - point
                if not kept[way] or seen_by[other] == edge:
                    continue
                square = 0.0
                for axis in range(3):
                    centre = (points[start, axis] + points[goal, axis]) / 2
                    square += (points[other, axis] - centre) ** 2
                if square < radius**2:
                    stack[height], seen_by[other] = other, edge
                    height += 1
        kept[edge] = seen_by[goal] != edge
    return kept
