"""A tree that knows its longest paths, and keeps up with them as edges are swapped.

Take out a tree's longest path, then the longest of what is left, and so on: the tree's score is
the sum of their squared lengths. If the tree hangs from one end of its longest path, that sum is

    Σ over points of  rise · (2 · height + rise)

where `rise` is the edge to a point's parent and `height` is the longest way down from it. A swap
changes heights only on the cycle that it closes and above it, so nothing else is visited.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csgraph

from topmast_core.execution.compiling import compiled
from topmast_tracer.mainmast.spanning_tree import Graph

NONE = -1


class Tree(NamedTuple):
    """Every array is (points,), and changes in place. Lengths are the graph's `worths`."""

    parent: np.ndarray
    edge: np.ndarray  # to the parent
    rise: np.ndarray  # that edge's length
    height: np.ndarray  # the longest way down
    heir: np.ndarray  # the child that this way leads through
    runner_up: np.ndarray  # the longest way down through any other child


def hang(graph: Graph, chosen: np.ndarray) -> tuple[Tree, int]:
    """The tree of the (edges,) chosen, and its root, which is an end of its longest path."""
    matrix = graph.matrix(chosen)
    matrix.eliminate_zeros()
    order, parent = csgraph.breadth_first_order(matrix, 0, directed=False)
    count, edges = len(order), np.flatnonzero(chosen)
    a, b = graph.ends[edges].T
    children = np.where(parent[a] == b, a, b)
    tree = Tree(
        parent=np.maximum(parent, NONE).astype(np.int64), edge=np.full(count, NONE),
        rise=np.zeros(count), height=np.zeros(count), heir=np.full(count, NONE),
        runner_up=np.zeros(count),
    )  # fmt: skip
    tree.edge[children], tree.rise[children] = edges, graph.worths[edges]
    _measure_all(graph, tree, order[::-1].astype(np.int64))
    return tree, turn_over(graph, tree, 0)[0]


def longest_path(tree: Tree, root: int) -> np.ndarray:
    """(n,) its points in order."""
    path, heirs = [root], tree.heir.tolist()
    while heirs[path[-1]] != NONE:
        path.append(heirs[path[-1]])
    return np.array(path)


def tree_score(tree: Tree) -> float:
    """Å²."""
    return float(tree.rise @ (2 * tree.height + tree.rise))


@compiled
def _measure(graph: Graph, tree: Tree, point: int) -> float:
    """Work out a point's height from its children's. Returns what the score gains by that."""
    height, runner_up, heir = 0.0, 0.0, NONE
    for slot in range(graph.first[point], graph.first[point + 1]):
        edge = graph.edges_at[slot]
        child = graph.ends[edge, 0] + graph.ends[edge, 1] - point
        if tree.edge[child] == edge:
            way = tree.height[child] + tree.rise[child]
            runner_up = max(runner_up, min(way, height))
            if way > height:
                height, heir = way, child
    gain = 2 * tree.rise[point] * (height - tree.height[point])
    tree.height[point], tree.runner_up[point], tree.heir[point] = height, runner_up, heir
    return gain


@compiled
def _measure_all(graph: Graph, tree: Tree, children_first: np.ndarray) -> None:
    for point in children_first:
        _measure(graph, tree, point)


@compiled
def regraft(graph: Graph, tree: Tree, cut: int, point: int, edge: int) -> float:
    """Cut off the branch that starts at `cut`, and hang it by its `point` from an `edge`.

    With NONE for the edge, the point becomes the root. Returns what the score gains.
    """
    stump, gain = tree.parent[cut], 0.0
    parent = graph.ends[edge, 0] + graph.ends[edge, 1] - point if edge != NONE else NONE
    while True:  # the way from the point up to the cut is turned upside down
        rise = graph.worths[edge] if edge != NONE else 0.0
        gain += (rise - tree.rise[point]) * (2 * tree.height[point] + rise + tree.rise[point])
        following, following_edge = tree.parent[point], tree.edge[point]
        tree.parent[point], tree.edge[point], tree.rise[point] = parent, edge, rise
        parent, point, edge = point, following, following_edge
        if parent == cut:
            break
    for point in (cut, stump):
        while point != NONE:
            gain += _measure(graph, tree, point)
            point = tree.parent[point]
    return gain


@compiled
def turn_over(graph: Graph, tree: Tree, root: int) -> tuple[int, float]:
    """Hang the tree from the point that is farthest from its root. Returns it, and the gain."""
    return _hang_from_below(graph, tree, root, root)


@compiled
def turn_aside(graph: Graph, tree: Tree, root: int) -> tuple[int, float]:
    """Hang the tree from the tip of the longest branch off its main path, as `turn_over` does."""
    fork = point = root
    while point != NONE:
        if tree.runner_up[point] > tree.runner_up[fork]:
            fork = point
        point = tree.heir[point]
    tip = fork
    for edge in graph.edges_at[graph.first[fork] : graph.first[fork + 1]]:
        child = graph.ends[edge, 0] + graph.ends[edge, 1] - fork
        way = tree.height[child] + tree.rise[child]
        if tree.edge[child] == edge and way == tree.runner_up[fork]:
            tip = child
    return _hang_from_below(graph, tree, root, tip)


@compiled
def _hang_from_below(graph: Graph, tree: Tree, root: int, point: int) -> tuple[int, float]:
    while tree.heir[point] != NONE:
        point = tree.heir[point]
    no_edge = tree.edge[root]
    return point, regraft(graph, tree, root, point, no_edge)


@compiled
def find_cycle(
    graph: Graph, tree: Tree, edge: int, sides: np.ndarray, places: np.ndarray
) -> tuple[int, int]:
    """Fill (2, points) `sides` with the ways up from an edge's two ends to where they meet.

    Returns the meeting point's place in each. `places` is (points,) room to work in.
    """
    counts, points = np.zeros(2, np.int64), graph.ends[edge].copy()
    while True:
        for side in range(2):
            point = points[side]
            if point == NONE:
                continue
            sides[side, counts[side]], other = point, places[point]
            if other < counts[1 - side] and sides[1 - side, other] == point:
                return (other, counts[1]) if side else (counts[0], other)
            places[point], points[side] = counts[side], tree.parent[point]
            counts[side] += 1


@compiled
def swap_gain(
    graph: Graph, tree: Tree, edge: int, own: np.ndarray, other: np.ndarray, cut: int
) -> float:
    """What `regraft` would gain by a swap, found without changing the tree.

    `own` and `other` are the sides of the edge's cycle, each with the meeting point last. The
    edge above `own[cut]` is the one to go.
    """
    rises, heights, heirs, runners_up = tree.rise, tree.height, tree.heir, tree.runner_up
    gain = grafted = 0.0
    for place in range(cut, -1, -1):
        point, below = own[place], own[place - 1] if place else NONE
        height = max(grafted, runners_up[point] if heirs[point] == below else heights[point])
        rise = rises[below] if place else graph.worths[edge]
        gain += rise * (2 * height + rise) - rises[point] * (2 * heights[point] + rises[point])
        grafted = height + rise

    top, apex = 0.0, own[-1]
    own_last, other_last = own[-2], other[-2] if len(other) > 1 else NONE
    for side, start, below, way in ((own, cut + 1, own[cut], 0.0), (other, 0, NONE, grafted)):
        for point in side[start:-1]:
            height = max(way, runners_up[point] if heirs[point] == below else heights[point])
            gain += 2 * rises[point] * (height - heights[point])
            below, way = point, height + rises[point]
        top = max(top, way)
    for joined in graph.edges_at[graph.first[apex] : graph.first[apex + 1]]:
        child = graph.ends[joined, 0] + graph.ends[joined, 1] - apex
        if tree.edge[child] == joined and child != own_last and child != other_last:
            top = max(top, heights[child] + rises[child])

    point, parents = apex, tree.parent
    while top != heights[point] and parents[point] != NONE:
        gain += 2 * rises[point] * (top - heights[point])
        below, point = point, parents[point]
        top = max(
            top + rises[below], runners_up[point] if heirs[point] == below else heights[point]
        )
    return gain
