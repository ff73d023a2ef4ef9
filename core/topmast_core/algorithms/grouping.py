"""Splitting items into groups, by label or by what joins them."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph


def groups(labels: np.ndarray, count: int = 0) -> list[np.ndarray]:
    """For each label from 0 up, and for at least `count` of them, the indices that carry it."""
    sizes = np.bincount(labels, minlength=count)
    return np.split(np.argsort(labels, kind="stable"), np.cumsum(sizes))[:-1]


def components(count: int, pairs: np.ndarray) -> np.ndarray:
    """(count,) labels that are equal for items which (m, 2) pairs connect."""
    graph = sparse.coo_array((np.ones(len(pairs), bool), pairs.T), (count, count))
    return csgraph.connected_components(graph, directed=False)[1]


def runs(count: int, joins: np.ndarray) -> list[np.ndarray]:
    """The items strung together by (m, 2) joins, of which each has at most one in and one out.

    A ring is opened at its lowest item.
    """
    following = dict(joins.tolist())
    heads = np.setdiff1d(np.arange(count), joins[:, 1]).tolist()
    seen = [False] * count
    found = []
    for item in [*heads, *range(count)]:
        run = []
        while item is not None and not seen[item]:
            seen[item] = True
            run.append(item)
            item = following.get(item)
        if run:
            found.append(np.array(run))
    return found
