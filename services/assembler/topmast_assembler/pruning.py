"""Dropping what cannot win from a library, so that the solver sees only real disputes."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from topmast_core.algorithms.best_runs import best_rows
from topmast_core.algorithms.mean_shift import merge_points
from topmast_core.tracing.fragments import Fragments

SITE_RADIUS = 0.8  # of a clash
SMOOTHING = 4.0  # residues, the σ over which the support for a stretch is judged
CHALLENGE_SHARE = 0.8  # of the support for what holds its sites, which a fragment must beat


def prune(library: Fragments, copies: np.ndarray | None) -> Fragments:
    """`copies` are (entities,), unless there may yet turn out to be more."""
    library = _trim(library)
    if not len(library.score):
        return library
    totals = library.totals[library.fragment]
    # A site is held by the row of the strongest fragment that passes through it.
    strongest_first = np.argsort(-totals, kind="stable")
    anchors, first = np.unique(library.anchors[strongest_first], axis=0, return_index=True)
    holders = strongest_first[first]
    site = merge_points(anchors, totals[holders], SITE_RADIUS * library.polymer.spacing.clash)
    holder = holders[site[KDTree(anchors).query(library.anchors)[1]]]
    support = np.maximum(_smoothed(library), 0)
    price = (library.place[holder] != library.place) * support[holder]
    if copies is not None:
        price = np.maximum(price, _position_price(library, np.unique(holder), support, copies))
    margin = library.score - CHALLENGE_SHARE * price
    cost = library.polymer.weights.break_cost / 2
    contends = best_rows(library.starts, margin, library.link_score, cost)
    return library.select("rows", np.bincount(library.fragment, contends)[library.fragment] > 0)


def _position_price(
    library: Fragments, holders: np.ndarray, support: np.ndarray, copies: np.ndarray
) -> np.ndarray:
    """(rows,) the support for the weakest copy that a row would have to take its position from."""
    place, strength = library.place, library.totals[library.fragment]
    holders = holders[np.lexsort((-strength[holders], place[holders]))]
    first, count = np.searchsorted(place[holders], place), copies[library.entity]
    last = holders[np.clip(first + count - 1, 0, len(holders) - 1)]
    full = (place[last] == place) & (first + count <= len(holders))
    # A row that lies where one of the copies does is that copy.
    keyed = np.column_stack([library.anchors, 1e3 * np.unique(place, return_inverse=True)[1]])
    seated = holders[strength[holders] >= strength[last[holders]] * full[holders]]
    radius = SITE_RADIUS * library.polymer.spacing.clash
    is_copy = KDTree(keyed[seated]).query(keyed, distance_upper_bound=radius)[0] < np.inf
    return support[last] * (full & ~is_copy)


def _smoothed(library: Fragments) -> np.ndarray:
    """(rows,) the gain of nearby rows in the same fragment, tapering off towards its ends."""
    spaced = np.arange(len(library.score)) + int(4 * SMOOTHING) * library.fragment
    gains = np.zeros(spaced[-1] + 1)
    gains[spaced] = library.score + library.link_score
    return ndimage.gaussian_filter1d(gains, SMOOTHING, mode="constant")[spaced]


def _trim(library: Fragments) -> Fragments:
    """Without the rows that would be left out even if nothing disputed them."""
    cost = library.polymer.weights.break_cost / 3  # a short fragment may yet be joined to another
    kept = best_rows(library.starts, library.score, library.link_score, cost)
    return library.rows_where(kept | _between(kept, library))


def _between(kept: np.ndarray, library: Fragments) -> np.ndarray:
    """(rows,) weak stretches inside a fragment, where bridging costs less than a break would."""
    gap = np.cumsum(kept | library.starts)
    losses = np.bincount(gap, np.where(kept, 0, library.score + library.link_score))
    rows = np.arange(len(kept))
    before = np.maximum.accumulate(np.where(kept, rows, 0))
    after = np.minimum.accumulate(np.where(kept, rows, rows[-1:])[::-1])[::-1]
    inside = kept[before] & kept[after] & (library.fragment[before] == library.fragment[after])
    return inside & (losses[gap] > -library.polymer.weights.break_cost)
