"""Dropping what cannot win from a library, so that the solver sees only real disputes."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from topmast_core.evidence import BREAK_COST
from topmast_core.fragments import Fragments
from topmast_core.mean_shift import merge_points
from topmast_core.stretches import best_rows

SITE_RADIUS = 2.0  # Å
SMOOTHING = 4.0  # residues, the σ over which the support for a stretch is judged
CHALLENGE_SHARE = 0.8  # of the support for what holds its sites, which a fragment must beat
TRIM_COST = BREAK_COST / 3  # less than a break, since a short fragment may yet be joined to another


def prune(library: Fragments) -> Fragments:
    library = _trim(library)
    if not len(library.score):
        return library
    totals = library.totals[library.fragment]
    # A site is held by the row of the strongest fragment that passes through it.
    strongest_first = np.argsort(-totals, kind="stable")
    cas, first = np.unique(library.cas[strongest_first], axis=0, return_index=True)
    holders = strongest_first[first]
    site = merge_points(cas, totals[holders], SITE_RADIUS)
    holder = holders[site[KDTree(cas).query(library.cas)[1]]]
    opposed = library.place[holder] != library.place
    margin = library.score - CHALLENGE_SHARE * opposed * np.maximum(_smoothed(library)[holder], 0)
    contends = best_rows(library.starts, margin, library.link_score, BREAK_COST / 2)
    return library.select("rows", np.bincount(library.fragment, contends)[library.fragment] > 0)


def _smoothed(library: Fragments) -> np.ndarray:
    """(rows,) the gain of nearby rows in the same fragment, tapering off towards its ends."""
    spaced = np.arange(len(library.score)) + int(4 * SMOOTHING) * library.fragment
    gains = np.zeros(spaced[-1] + 1)
    gains[spaced] = library.score + library.link_score
    return ndimage.gaussian_filter1d(gains, SMOOTHING, mode="constant")[spaced]


def _trim(library: Fragments) -> Fragments:
    """Without the rows that would be left out even if nothing disputed them."""
    kept = best_rows(library.starts, library.score, library.link_score, TRIM_COST)
    return library.rows_where(kept | _between(kept, library))


def _between(kept: np.ndarray, library: Fragments) -> np.ndarray:
    """(rows,) weak stretches inside a fragment, where bridging costs less than a break would."""
    gap = np.cumsum(kept | library.starts)
    losses = np.bincount(gap, np.where(kept, 0, library.score + library.link_score))
    rows = np.arange(len(kept))
    before = np.maximum.accumulate(np.where(kept, rows, 0))
    after = np.minimum.accumulate(np.where(kept, rows, rows[-1:])[::-1])[::-1]
    inside = kept[before] & kept[after] & (library.fragment[before] == library.fragment[after])
    return inside & (losses[gap] > -BREAK_COST)
