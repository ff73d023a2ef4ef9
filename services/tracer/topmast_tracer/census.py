"""Which of the proteins are in the map, and how many copies of each."""

import numpy as np

from topmast_core.copies import count_copies
from topmast_core.evidence import BREAK_COST, MOLECULE_COST
from topmast_core.fragments import Fragments
from topmast_core.mean_shift import absorb
from topmast_core.sequences import Sequences
from topmast_core.settings import check_copies
from topmast_tracer.graph import ResidueGraph
from topmast_tracer.territory import find_sightings
from topmast_tracer.walk import LEAST_PATH, Census, Walker

DECOY_MARGIN = 1.5  # times what the reversed sequence scores, for a path to be unmistakable
LEAST_WORTH = 15.0  # log odds, net of breaks, for weak paths to show that a protein is there
SPARE_ROOM = 1.2  # times the residues that are accounted for
SURE_FRAME = 2.0  # log odds; counting all likely ones gives a blurred map 1.7 times its residues
UNLIMITED = 10_000


def take_census(
    graph: ResidueGraph, sequences: Sequences, *, stated: list[int] | None = None
) -> Census:
    """Unmistakable paths may repeat a sequence, and the depth to which they do is the count.

    A protein with no such path is there once, if it can explain enough of what the others leave.
    """
    proteins = len(sequences.proteins)
    if not proteins:
        return Census(copies=(), sightings=Fragments.empty())
    check_copies(stated, proteins)
    sightings = find_sightings(graph, sequences)
    if stated:
        return Census(copies=np.resize(stated, proteins).tolist(), sightings=sightings)
    walker = Walker(graph, sequences, sightings)
    decoys = walker.best_alone(range(proteins), backwards=True)
    unmistakable = np.maximum(DECOY_MARGIN * decoys, MOLECULE_COST)
    walker.take_paths(unmistakable, np.full(proteins, UNLIMITED))
    copies = count_copies(walker.fragments(), proteins)
    if not copies.all():
        # A longer sequence may take a short one's place below, so the assembler is to decide that.
        contending = copies == 0
        contending[contending] = walker.best_alone(np.flatnonzero(contending)) >= MOLECULE_COST
        walker.take_paths(LEAST_PATH, copies)
        walker.take_paths(BREAK_COST, (copies == 0).astype(int))
        paths = walker.fragments()
        worth = np.bincount(paths.protein[paths.heads], paths.totals - BREAK_COST, proteins)
        copies = np.maximum(copies, contending | (worth >= LEAST_WORTH))
    if _backbone_places(graph) > SPARE_ROOM * copies @ [len(p.letters) for p in sequences.proteins]:
        # There is more protein than that, so paths that are merely strong may be copies too.
        walker = Walker(graph, sequences, sightings)
        walker.take_paths(MOLECULE_COST, UNLIMITED * copies.astype(bool))
        copies = np.maximum(copies, count_copies(walker.fragments(), proteins))
    return Census(copies=copies.tolist(), sightings=sightings)


def _backbone_places(graph: ResidueGraph) -> int:
    """About how many residues the map holds."""
    right = graph.residues.right
    return int((right[np.unique(absorb(graph.rivals, right))] > SURE_FRAME).sum())
