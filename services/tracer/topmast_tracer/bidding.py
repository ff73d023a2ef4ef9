"""Whole chains bid for places in the map: a Lagrangian relaxation of the assembly problem.

In a poor map, the best path for a sequence runs through the same clear helix several times, so
the walk keeps a piece of it and is stuck with that. Here a place that is used twice gets dearer,
and one that is left gets cheaper, until the chains have spread out over the map.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import ndimage, sparse
from scipy.spatial import KDTree

from topmast_core.algorithms.mean_shift import absorb
from topmast_core.execution.threads import map_in_threads
from topmast_core.sequences.entities import Sequences
from topmast_core.stage import report_progress
from topmast_core.structure.model import Model
from topmast_core.tracing.evidence import residue_evidence
from topmast_core.tracing.fragments import Fragments
from topmast_tracer.graph import Links, ResidueGraph, Threaded, as_fragments
from topmast_tracer.territory import territories
from topmast_tracer.viterbi import best_cover
from topmast_tracer.walk import Census

REACH = 0.75  # of a molecule's extent: from what is built of a chain, within which it bids
PLACE_RADIUS = 0.6  # of a clash; places lie on a 1 Å lattice, and a candidate pays for all so near
ROUNDS = 60
FIRST_STEP = 0.3  # log odds by which a contested candidate's price rises, at first
STEADYING_ROUNDS = 4  # steps then shrink as one over the root of the time, counted in these
OFFERED = 6  # rounds whose paths go to the assembler
CLASH_COST = 3.0  # log odds, in choosing those rounds
SMOOTHING = 10.0  # residues, the σ over which the sides of a remaining clash are compared


@dataclass(frozen=True)
class _Bidder:
    entity: int
    codes: np.ndarray  # (positions,)
    nodes: np.ndarray  # (nodes,) the candidates that it may use
    scores: np.ndarray  # (codes, nodes) log odds
    links: Links
    break_cost: float

    def bid(self, prices: np.ndarray) -> tuple[float, list[Threaded]]:
        """Its best paths at (candidates,) prices, and their score before paying."""
        own = prices[self.nodes]
        score, taken, starts = best_cover(
            self.scores - own, *self.links, self.codes, self.break_cost
        )
        filled = np.flatnonzero(taken >= 0)
        paths = np.split(filled, np.flatnonzero(starts[filled]))[1:]
        return score + own[taken[filled]].sum(), [
            (self.entity, path[0], self.nodes[taken[path]]) for path in paths
        ]


def bid_for_places(
    graph: ResidueGraph, sequences: Sequences, census: Census, model: Model
) -> Fragments:
    """Paths for each chain of a first model, which only says roughly where the chain is."""
    bidders, places = _bidders(graph, sequences, census, model), _places(graph)
    if not bidders:
        return Fragments.empty(graph.polymer)
    per_candidate = places.nnz / places.shape[0]
    prices, rounds = np.zeros(places.shape[1], np.float32), []
    for done in range(ROUNDS):
        report_progress(done / ROUNDS)
        bids = map_in_threads(partial(_Bidder.bid, prices=places @ prices), bidders)
        paths = [path for _, own in bids for path in own]
        taken = np.concatenate([np.zeros(0, int), *(nodes for _, _, nodes in paths)])
        excess = np.bincount(taken, minlength=places.shape[0]) @ places - 1
        clashes = np.maximum(excess, 0).sum() / per_candidate
        rounds.append((sum(score for score, _ in bids) - CLASH_COST * clashes, paths))
        if not clashes and not prices.any():  # nothing was ever contested
            break
        step = FIRST_STEP / np.sqrt(1 + done / STEADYING_ROUNDS) / per_candidate
        prices = np.maximum(prices + step * np.clip(excess, -0.5, 2), 0).astype(np.float32)
    rounds.sort(key=lambda each: -each[0])
    offers = (as_fragments(graph, sequences, paths) for _, paths in rounds[:OFFERED])
    return Fragments.pooled([_without_clashes(offer) for offer in offers])


def _without_clashes(paths: Fragments) -> Fragments:
    """A path that is paid twice for a place would outrank honest ones in the assembler."""
    support = ndimage.gaussian_filter1d(paths.score + paths.link_score, SMOOTHING)
    rivals = KDTree(paths.anchors).query_pairs(paths.polymer.spacing.clash, output_type="ndarray")
    return paths.rows_where(absorb(rivals, support) == np.arange(len(support)))


def _bidders(
    graph: ResidueGraph, sequences: Sequences, census: Census, model: Model
) -> list[_Bidder]:
    """Of an entity's copies, only the nearest bids for a candidate, or all would bid alike."""
    scores, bidders = residue_evidence(graph.residues), []
    sighted, everywhere = territories(graph, census.sightings), np.ones(len(scores), bool)
    polymer = graph.polymer
    reach = REACH * polymer.spacing.extent
    for entity in np.flatnonzero(sequences.are(polymer) * census.copies).tolist():
        own = model.chain_entity[model.chain] == entity
        nearest = KDTree(model.anchors[own]).query(
            graph.residues.anchors, distance_upper_bound=reach
        )[1]
        chain_of = np.append(model.chain[own], -1)[nearest]
        areas = [chain_of == chain for chain in np.unique(chain_of[chain_of >= 0])]
        # One that the model lacks may have lost its place to another.
        if not areas and (entity in sighted or not sighted):
            areas = [sighted.get(entity, everywhere)]
        for nodes, links in map(graph.among, areas):
            codes, gains = sequences.entities[entity].codes, scores[nodes].T.copy()
            bidders.append(_Bidder(entity, codes, nodes, gains, links, polymer.weights.break_cost))
    return bidders


def _places(graph: ResidueGraph) -> sparse.csr_array:
    """(candidates, places) 1 where one takes up the other."""
    anchors, radius = graph.residues.anchors, PLACE_RADIUS * graph.polymer.spacing.clash
    lattice = np.unique(np.rint(anchors), axis=0)
    near = KDTree(anchors).sparse_distance_matrix(KDTree(lattice), radius, output_type="ndarray")
    ones = np.ones(len(near), np.float32)
    return sparse.csr_array((ones, (near["i"], near["j"])), (len(anchors), len(lattice)))
