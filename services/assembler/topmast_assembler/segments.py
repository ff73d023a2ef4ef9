"""Cutting a library into segments: the stretches that are worth choosing only as a whole.

Fragments that put the same residue in the same place are merged there. What remains is cut
wherever fragments part ways, or the rivals of a stretch change. So a long fragment with one wrong
end does not have to be taken or left whole.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from topmast_core.algorithms.grouping import runs
from topmast_core.algorithms.mean_shift import absorb
from topmast_core.tracing.fragments import Fragments

SAME_PLACE = 1.2  # Å between anchors
UNSEEN_LINK = -2.0  # log odds of a join between two fragments, which neither of them made
LONGEST_GAP = 8  # residues missing between two segments which still vouch for each other
GAP_LINK, GAP_LINK_PER_RESIDUE = -3.5, -0.3  # log odds of such a gap
_APART = 1000.0  # Å along a fourth axis, between different sequence positions


@dataclass(frozen=True)
class Segments:
    library: Fragments  # one fragment for each segment
    scores: np.ndarray  # (segments,) log odds, inner links included
    joins: np.ndarray  # (joins, 2) segments of which the second may continue the first, or nearly
    join_scores: np.ndarray  # (joins,) log odds
    clashes: np.ndarray  # (clashes, 2) segments that need the same place in the map
    sources: list[np.ndarray]  # for each of the original fragments, best first: its segments

    @property
    def entities(self) -> np.ndarray:
        """(segments,)."""
        return self.library.entity[self.library.starts]


def _keyed(library: Fragments, shift: int = 0) -> np.ndarray:
    """(rows, 5) anchors with two more axes, which part all but equal sequence positions."""
    return np.column_stack(
        [library.anchors, _APART * library.entity, _APART * (library.position + shift)]
    )


def cut_into_segments(library: Fragments) -> Segments:
    # Exact repeats go first: pairing them all up would be quadratic in their number.
    keys = np.column_stack([_keyed(library), library.score])
    _, distinct, repeat_of = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    alike = KDTree(keys[distinct, :5]).query_pairs(SAME_PLACE, output_type="ndarray")
    keepers, placement_of = np.unique(absorb(alike, library.score[distinct]), return_inverse=True)
    placement_of, placements = placement_of[repeat_of], library.select("rows", distinct[keepers])
    count = len(keepers)

    links, link_scores = _links(library, placement_of, placements)
    polymer = library.polymer
    clashes = KDTree(placements.anchors).query_pairs(polymer.spacing.clash, output_type="ndarray")
    leaving, entering = (np.bincount(ends, minlength=count)[ends] for ends in links.T)
    plain = (leaving == 1) & (entering == 1) & (link_scores > -polymer.weights.break_cost / 2)
    strand_of = _labels(runs(count, links[plain]))
    rivalry = _rivalry(placements, strand_of, clashes)
    inner = plain & (rivalry[links[:, 0]] == rivalry[links[:, 1]])

    members = runs(count, links[inner])
    segment_of, order = _labels(members), np.concatenate(members)
    inner_score = np.zeros(count)
    inner_score[links[inner, 1]] = link_scores[inner]
    rows = placements.replace(
        starts=~np.isin(np.arange(count), links[inner, 1]), link_score=inner_score
    ).select("rows", order)
    clashes = np.unique(np.sort(segment_of[clashes], axis=1), axis=0)
    sources = np.split(segment_of[placement_of], np.flatnonzero(library.starts))[1:]
    ranking = np.argsort(-library.totals)
    gaps, gap_scores = _gaps(rows, segment_of[links[~inner]])
    return Segments(
        library=rows,
        scores=rows.totals,
        joins=np.concatenate([segment_of[links[~inner]], gaps]),
        join_scores=np.concatenate([link_scores[~inner], gap_scores]),
        clashes=clashes[clashes[:, 0] != clashes[:, 1]],
        sources=[sources[fragment] for fragment in ranking],
    )


def _links(
    library: Fragments, placement_of: np.ndarray, placements: Fragments
) -> tuple[np.ndarray, np.ndarray]:
    """(links, 2) placements that can be bonded, and the best score that each bond was given."""
    step, tolerance = library.polymer.spacing.step, library.polymer.spacing.step_tolerance
    later = np.flatnonzero(~library.starts)
    near = KDTree(_keyed(placements, 1)).sparse_distance_matrix(
        KDTree(_keyed(placements)), step + tolerance, output_type="ndarray"
    )
    near = near[near["v"] > step - tolerance]
    first = np.concatenate([placement_of[later - 1], near["i"]])
    second = np.concatenate([placement_of[later], near["j"]])
    scores = np.concatenate([library.link_score[later], np.full(len(near), UNSEEN_LINK)])
    order = np.argsort(-scores, kind="stable")
    links, best = np.unique(np.stack([first, second], axis=1)[order], axis=0, return_index=True)
    return links, scores[order[best]]


def _gaps(rows: Fragments, bonds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(gaps, 2) loose ends that a few missing residues could join, and the score of each."""
    heads, tails, reach = rows.heads, rows.tails, rows.polymer.spacing.gap_reach
    near = KDTree(rows.anchors[tails]).sparse_distance_matrix(
        KDTree(rows.anchors[heads]), reach * (LONGEST_GAP + 2), output_type="ndarray"
    )
    steps = rows.place[heads[near["j"]]] - rows.place[tails[near["i"]]]
    loose = ~np.isin(near["i"], bonds[:, 0]) | ~np.isin(near["j"], bonds[:, 1])
    fits = loose & (steps > 1) & (steps <= LONGEST_GAP + 1) & (near["v"] < reach * (steps + 1))
    gaps = np.stack([near["i"], near["j"]], axis=1)[fits]
    return gaps, GAP_LINK + GAP_LINK_PER_RESIDUE * (steps[fits] - 1)


def _labels(members: list[np.ndarray]) -> np.ndarray:
    labels = np.repeat(np.arange(len(members)), [len(run) for run in members])
    return labels[np.argsort(np.concatenate(members))]


def _rivalry(placements: Fragments, strand_of: np.ndarray, clashes: np.ndarray) -> np.ndarray:
    """(placements,) equal for two that have the same strands as rivals, in space and sequence."""
    marks = np.random.default_rng(0).integers(2**62, size=strand_of.max() + 1)
    own, rival = np.concatenate([clashes, clashes[:, ::-1]]).T
    own, strand = np.unique(np.stack([own, strand_of[rival]]), axis=1)
    in_space = np.zeros(len(strand_of), np.int64)
    np.bitwise_xor.at(in_space, own, marks[strand] >> 1)
    place = np.unique(placements.place, return_inverse=True)[1]
    in_sequence = np.zeros(place.max() + 1, np.int64)
    np.bitwise_xor.at(in_sequence, place, marks[strand_of])
    return in_space ^ in_sequence[place]
