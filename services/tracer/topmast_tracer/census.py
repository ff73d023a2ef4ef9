"""Which of the entities are in the map, and how many copies of each."""

import numpy as np

from topmast_core.algorithms.mean_shift import absorb
from topmast_core.sequences.entities import Sequences
from topmast_core.settings import check_copies
from topmast_core.tracing.copy_count import count_copies
from topmast_core.tracing.fragments import Fragments
from topmast_tracer.graph import ResidueGraph
from topmast_tracer.territory import find_sightings
from topmast_tracer.walk import Census, Walker

DECOY_MARGIN = 1.5  # times what the reversed sequence scores, for a path to be unmistakable
LEAST_WORTH = 0.5  # of a molecule's cost, net of breaks, for weak paths to show that it is there
SPARE_ROOM = 1.2  # times the residues that are accounted for
SURE_FRAME = 2.0  # log odds; counting all likely ones gives a blurred map 1.7 times its residues
UNLIMITED = 10_000


def take_census(
    graph: ResidueGraph, sequences: Sequences, *, stated: list[int] | None = None
) -> Census:
    """Unmistakable paths may repeat a sequence, and the depth to which they do is the count.

    An entity with no such path is there once, if it can explain enough of what the others leave.
    Those of another polymer than the graph's are counted as absent.
    """
    entities, own = len(sequences.entities), sequences.are(graph.polymer)
    if not own.any():
        return Census(copies=[0] * entities, sightings=Fragments.empty(graph.polymer))
    check_copies(stated, entities)
    sightings = find_sightings(graph, sequences)
    if stated:
        return Census(copies=(np.resize(stated, entities) * own).tolist(), sightings=sightings)
    weights = graph.polymer.weights
    break_cost, molecule_cost = weights.break_cost, weights.molecule_cost
    walker = Walker(graph, sequences, sightings)
    decoys = walker.best_alone(range(entities), backwards=True)
    unmistakable = np.maximum(DECOY_MARGIN * decoys, molecule_cost)
    walker.take_paths(unmistakable, np.full(entities, UNLIMITED))
    copies = count_copies(walker.fragments(), entities)
    if not copies[own].all():
        # A longer sequence may take a short one's place below, so the assembler is to decide that.
        contending = copies == 0
        contending[contending] = walker.best_alone(np.flatnonzero(contending)) >= molecule_cost
        walker.take_paths(walker.least_path, copies)
        walker.take_paths(break_cost, (copies == 0).astype(int))
        paths = walker.fragments()
        worth = np.bincount(paths.entity[paths.heads], paths.totals - break_cost, entities)
        copies = np.maximum(copies, contending | (worth >= LEAST_WORTH * molecule_cost))
    if _backbone_places(graph) > SPARE_ROOM * copies @ [len(e.letters) for e in sequences.entities]:
        # There are more residues than that, so paths that are merely strong may be copies too.
        walker = Walker(graph, sequences, sightings)
        walker.take_paths(molecule_cost, UNLIMITED * copies.astype(bool))
        copies = np.maximum(copies, count_copies(walker.fragments(), entities))
    return Census(copies=copies.tolist(), sightings=sightings)


def _backbone_places(graph: ResidueGraph) -> int:
    """About how many residues the map holds."""
    right = graph.residues.right
    return int((right[np.unique(absorb(graph.rivals, right))] > SURE_FRAME).sum())
