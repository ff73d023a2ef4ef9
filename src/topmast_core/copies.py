"""How many copies of each protein a map holds, judged from the fragments found in it."""

import numpy as np

from topmast_core.evidence import MOLECULE_COST
from topmast_core.fragments import Fragments


def count_copies(fragments: Fragments, proteins: int) -> np.ndarray:
    """(proteins,) from fragments that share no place in the map.

    There are k copies if the k-th best readings of the positions together pay for a molecule.
    Only fragments that could pay for one alone are heard, since weak ones repeat by chance.
    """
    totals, lengths = fragments.totals, np.bincount(fragments.fragment)
    strong = np.flatnonzero(totals[fragments.fragment] >= MOLECULE_COST)
    worth = (totals / lengths)[fragments.fragment[strong]]
    order = np.lexsort((-worth, fragments.place[strong]))
    protein, place = fragments.protein[strong[order]], fragments.place[strong[order]]
    rank = np.arange(len(place)) - np.searchsorted(place, place)
    support = np.zeros((proteins, rank.max(initial=0) + 1))
    np.add.at(support, (protein, rank), worth[order])
    return (support >= MOLECULE_COST - 1e-3).sum(axis=1)
