"""Step 3: tabu search, which swaps one edge at a time to lengthen the tree's longest paths."""

import numpy as np

from topmast_core.execution.compiling import compiled
from topmast_tracer.mainmast.long_paths import (
    NONE,
    Tree,
    find_cycle,
    hang,
    regraft,
    swap_gain,
    tree_score,
    turn_aside,
    turn_over,
)
from topmast_tracer.mainmast.spanning_tree import Graph, minimum_tree

MOVES = 30  # that are tried in each round
TABU_ROUNDS = 3  # for which an edge that was swapped stays as it is
ASIDE_EVERY = 20  # rounds
LONG_BRANCH = 50.0  # Å; longer ones are no likelier to be cut at
FORK_REACH = 6  # edges each way from a fork
CUT_BIAS = 4.0  # an edge's odds of being tried for removal are exp(CUT_BIAS × its cost)


def search_tree(graph: Graph, price: float, rounds: int, rng: np.random.Generator) -> np.ndarray:
    """(edges,) the best tree found from the minimum one.

    Its merit is the root of its score, less `price` Å for each unit of its edges' costs.
    """
    chosen = minimum_tree(graph)
    if chosen.all():
        return chosen
    tree, root = hang(graph, chosen)
    edges = _search(
        graph, tree, root, tree_score(tree), np.flatnonzero(~chosen),
        np.exp(CUT_BIAS * graph.costs), price, rng.random((rounds, MOVES, 3)),
    )  # fmt: skip
    return np.isin(np.arange(len(chosen)), edges)


@compiled
def _search(
    graph: Graph,
    tree: Tree,
    root: int,
    score: float,
    spare: np.ndarray,
    cut_odds: np.ndarray,
    price: float,
    lots: np.ndarray,
) -> np.ndarray:
    """The best tree's `edge` array. `lots` is (rounds, moves, 3), uniform from 0 to 1."""
    count = len(tree.parent)
    sides, places = np.empty((2, count), np.int64), np.zeros(count, np.int64)
    free_from = np.zeros(len(graph.ends), np.int64)
    cost, best, best_edges = 0.0, np.sqrt(score), tree.edge.copy()
    for now in range(len(lots)):
        move_merit, move = -np.inf, (NONE, NONE, NONE)
        for lot in lots[now]:
            slot = int(lot[0] * len(spare))
            edge = spare[slot]
            lengths = find_cycle(graph, tree, edge, sides, places)
            side, place = _draw_cut(tree, sides, lengths, cut_odds, lot[1:])
            own, other = sides[side, : lengths[side] + 1], sides[1 - side, : lengths[1 - side] + 1]
            dropped = tree.edge[own[place]]
            merit = np.sqrt(max(score + swap_gain(graph, tree, edge, own, other, place), 0.0))
            merit -= price * (cost + graph.costs[edge] - graph.costs[dropped])
            allowed = merit > best or max(free_from[edge], free_from[dropped]) <= now
            if allowed and merit > move_merit:
                move_merit, move = merit, (slot, own[place], own[0])
        slot, cut, point = move
        if slot != NONE:
            edge, dropped = spare[slot], tree.edge[cut]
            score += regraft(graph, tree, cut, point, edge)
            cost += graph.costs[edge] - graph.costs[dropped]
            spare[slot] = dropped
            free_from[edge] = free_from[dropped] = now + 1 + TABU_ROUNDS
        # Only the end away from the root is seen to grow, so the ends take turns.
        root, gain = turn_over(graph, tree, root)
        score += gain
        if np.sqrt(score) - price * cost > best:
            best, best_edges = np.sqrt(score) - price * cost, tree.edge.copy()
        # A short cut can leave both ends at one break, and the chain's true ends as side branches.
        if (now + 1) % ASIDE_EVERY == 0:
            root, gain = turn_aside(graph, tree, root)
            score += gain
    return best_edges


@compiled
def _draw_cut(
    tree: Tree, sides: np.ndarray, lengths: tuple[int, int], odds: np.ndarray, lots: np.ndarray
) -> tuple[int, int]:
    """The side of a cycle and the place on it to cut at, by two lots from 0 to 1.

    A cut lengthens paths if it is near a fork where a long branch leaves the cycle. So the first
    lot draws a fork, by its branch, and the second an edge near it, by its `odds`.
    """
    forks = np.empty(lengths[0] + lengths[1] + 1)  # up the first side, and down the second
    forks[lengths[0]] = LONG_BRANCH**2
    for side in range(2):
        below = NONE
        for place in range(lengths[side]):
            point = sides[side, place]
            branch = tree.runner_up[point] if tree.heir[point] == below else tree.height[point]
            forks[-1 - place if side else place] = min(branch, LONG_BRANCH) ** 2
            below = point
    fork, last = _draw(forks, lots[0]), len(forks) - 2
    first = max(fork - FORK_REACH, 0)
    near = np.empty(min(fork + FORK_REACH, last + 1) - first)
    for index in range(first, first + len(near)):
        point = sides[0, index] if index < lengths[0] else sides[1, last - index]
        near[index - first] = odds[tree.edge[point]]
    index = first + _draw(near, lots[1])
    return (0, index) if index < lengths[0] else (1, last - index)


@compiled
def _draw(odds: np.ndarray, lot: float) -> int:
    left = lot * odds.sum()
    for index in range(len(odds) - 1):
        left -= odds[index]
        if left < 0:
            return index
    return len(odds) - 1
