"""The spanning tree, its incremental score and the tabu search, against plain recomputation."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.sparse import csgraph
from scipy.spatial import distance_matrix

from topmast_core.algorithms.grouping import components
from topmast_core.maps.density import DensityMap
from topmast_tracer.mainmast.long_paths import (
    NONE,
    Tree,
    find_cycle,
    hang,
    longest_path,
    regraft,
    swap_gain,
    tree_score,
)
from topmast_tracer.mainmast.spanning_tree import join_points, minimum_tree
from topmast_tracer.mainmast.tabu_search import search_tree

EVEN = DensityMap(values=np.ones((3, 3, 3)), origin=np.full(3, -100), voxel_size=np.full(3, 100))
seeds = st.integers(0, 10_000)


def cloud(seed):
    points = np.random.default_rng(seed).uniform(0, 16, (80, 3)).astype(np.float32)
    return points, join_points(EVEN, points)


def distances_in(graph, chosen):
    matrix = graph.matrix(graph.worths * chosen)
    matrix.eliminate_zeros()
    return csgraph.shortest_path(matrix, directed=False, return_predecessors=True)


def squared_paths(graph, chosen, root):
    """The score by its definition: take the longest path that is left, again and again."""
    distances, before = distances_in(graph, chosen)
    taken, total = {root}, 0
    while len(taken) < len(distances):
        left = distances[list(taken)].min(axis=0)
        point, total = left.argmax(), total + left.max() ** 2
        while point not in taken:
            taken.add(point)
            point = before[root, point]
    return total


def random_swap(graph, tree, rng):
    edge = rng.choice(np.setdiff1d(np.arange(len(graph.ends)), tree.edge))
    sides = np.zeros((2, len(tree.edge)), int)
    lengths = find_cycle(graph, tree, edge, sides, np.zeros(len(tree.edge), int))
    side = rng.choice(np.flatnonzero(lengths))
    own, other = (sides[each, : lengths[each] + 1] for each in (side, 1 - side))
    return edge, own, other, rng.integers(lengths[side])


@given(seeds)
def test_in_even_density_the_minimum_tree_is_the_shortest(seed):
    points, graph = cloud(seed)
    shortest = csgraph.minimum_spanning_tree(distance_matrix(points, points)).sum()
    assert graph.lengths[minimum_tree(graph)].sum() == approx(shortest)


@given(seeds)
def test_a_tree_hangs_from_an_end_of_its_longest_path(seed):
    _, graph = cloud(seed)
    chosen = minimum_tree(graph)
    path, distances = longest_path(*hang(graph, chosen)), distances_in(graph, chosen)[0]
    assert distances[path[0], path[-1]] == approx(distances.max())


@given(seeds)
def test_swaps_are_priced_and_made_exactly(seed):
    _, graph = cloud(seed)
    (tree, root), rng = hang(graph, minimum_tree(graph)), np.random.default_rng(seed)
    score = tree_score(tree)
    for _ in range(20):
        edge, own, other, cut = random_swap(graph, tree, rng)
        gain = swap_gain(graph, tree, edge, own, other, cut)
        assert regraft(graph, tree, own[cut], own[0], edge) == approx(gain, abs=1e-6)
        score += gain
    chosen = np.isin(np.arange(len(graph.ends)), tree.edge)
    assert score == approx(squared_paths(graph, chosen, root))


@given(seeds)
def test_a_swap_is_priced_from_its_cycle_and_what_is_above(seed):
    _, graph = cloud(seed)
    tree, _ = hang(graph, minimum_tree(graph))
    edge, own, other, cut = swap = random_swap(graph, tree, np.random.default_rng(seed))
    needed = [*own, *other, *np.flatnonzero(tree.parent == own[-1]), own[-1]]
    while tree.parent[needed[-1]] != NONE:
        needed.append(tree.parent[needed[-1]])
    near = np.isin(np.arange(len(tree.edge)), needed)
    spoilt = Tree(*(np.where(near, each, 1e9) if each.dtype == float else each for each in tree))
    assert swap_gain(graph, spoilt, edge, own, other, cut) == swap_gain(graph, tree, *swap)


@given(seeds)
def test_tabu_search_keeps_a_spanning_tree_and_never_loses(seed):
    points, graph = cloud(seed)
    found = search_tree(graph, 10.0, 30, np.random.default_rng(seed))
    assert found.sum() == len(points) - 1
    assert not components(len(points), graph.ends[found]).any()

    def merit(chosen):
        return np.sqrt(tree_score(hang(graph, chosen)[0])) - 10 * graph.costs[chosen].sum()

    assert merit(found) >= merit(minimum_tree(graph)) - 1e-6


def test_tabu_search_takes_out_a_short_cut_across_a_hairpin():
    out, back = [(x, 0, 0) for x in range(40)], [(x, 7, 0) for x in range(39, -1, -1)]
    turn, bridge = [(40, 1.2, 0), (40, 3.5, 0), (40, 5.8, 0)], [(10, y, 0) for y in range(1, 7)]
    points = np.array(out + turn + back + bridge, np.float32)
    points += np.random.default_rng(0).normal(0, 0.02, points.shape)
    graph, chain = join_points(EVEN, points), list(range(len(points) - len(bridge)))
    assert len(longest_path(*hang(graph, minimum_tree(graph)))) < len(chain) - 10
    path = longest_path(*hang(graph, search_tree(graph, 15.0, 50, np.random.default_rng(0))))
    assert path.tolist() in (chain, chain[::-1])
