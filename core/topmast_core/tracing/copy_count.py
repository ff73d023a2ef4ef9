"""How many copies of each entity a map holds, judged from the fragments found in it."""

import numpy as np

from topmast_core.tracing.fragments import Fragments


def count_copies(fragments: Fragments, entities: int) -> np.ndarray:
    """(entities,) from fragments that share no place in the map.

    There are k copies if the k-th best readings of the positions together pay for a molecule.
    Only fragments that could pay for one alone are heard, since weak ones repeat by chance.
    """
    molecule_cost = fragments.polymer.weights.molecule_cost
    totals, lengths = fragments.totals, np.bincount(fragments.fragment)
    strong = np.flatnonzero(totals[fragments.fragment] >= molecule_cost)
    worth = (totals / lengths)[fragments.fragment[strong]]
    order = np.lexsort((-worth, fragments.place[strong]))
    entity, place = fragments.entity[strong[order]], fragments.place[strong[order]]
    rank = np.arange(len(place)) - np.searchsorted(place, place)
    support = np.zeros((entities, rank.max(initial=0) + 1))
    np.add.at(support, (entity, rank), worth[order])
    return (support >= molecule_cost - 1e-3).sum(axis=1)
