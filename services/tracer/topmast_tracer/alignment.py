"""Step 3: threading the sequences onto routes, by Smith-Waterman on DAQ."""

import numba
import numpy as np

from topmast_core.evidence import BREAK_COST, amino_evidence
from topmast_core.fragments import Fragments
from topmast_core.sequences import Sequences
from topmast_tracer.graph import ResidueGraph, Threaded, as_fragments
from topmast_tracer.routing import Routes

SHORTEST_FRAGMENT = 5


def thread(
    graph: ResidueGraph, routes: Routes, sequences: Sequences, *, copies: list[int], repeats: int
) -> Fragments:
    """The best `repeats` (Ψ) alignments of each route, each way round, with and without a floor."""
    daq = amino_evidence(graph.residues).astype(np.float32)
    backwards = _reversed_twins(graph)
    codes = {p: sequences.proteins[p].codes for p in np.flatnonzero(copies).tolist()}
    threaded: list[Threaded] = []
    for path in np.split(routes.candidates, np.flatnonzero(routes.starts))[1:]:
        for nodes in (path, *_unbroken(backwards[path[::-1]])):
            if len(nodes) < SHORTEST_FRAGMENT:
                continue
            for scores in (daq[nodes], np.maximum(daq[nodes], 0)):
                found = [(p, _align(scores, sequence)) for p, sequence in codes.items()]
                owners = np.concatenate([np.full(len(rows), protein) for protein, rows in found])
                rows = np.concatenate([rows for _, rows in found])
                for best in np.argsort(-rows[:, 0], kind="stable")[:repeats]:
                    start, stop, position = rows[best, 1:].astype(int).tolist()
                    threaded.append((owners[best], position, nodes[start:stop]))
    return as_fragments(graph, sequences, threaded)


def _reversed_twins(graph: ResidueGraph) -> np.ndarray:
    """(candidates,) the likeliest rival of each that runs the other way, or -1."""
    residues = graph.residues
    heading = residues.backbones[:, 2] - residues.backbones[:, 0]
    own, rival = np.concatenate([graph.rivals, graph.rivals[:, ::-1]]).T
    opposed = np.flatnonzero((heading[own] * heading[rival]).sum(axis=1) < 0)
    opposed = opposed[np.lexsort((-residues.right[rival[opposed]], own[opposed]))]
    having, likeliest = np.unique(own[opposed], return_index=True)
    twins = np.full(len(heading), -1)
    twins[having] = rival[opposed[likeliest]]
    return twins


def _unbroken(nodes: np.ndarray) -> list[np.ndarray]:
    return [part[part >= 0] for part in np.split(nodes, np.flatnonzero(nodes < 0))]


@numba.njit(cache=True, nogil=True)
def _align(scores: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """(n, 4) score, start, stop and first position of local alignments to (steps, 21) scores.

    The paper's gap cost of 100 means that an alignment is, in effect, a run on one diagonal.
    So masking one and aligning again, as the paper does, just finds the next best run.
    """
    found, count = np.empty((len(scores) * len(codes) // SHORTEST_FRAGMENT + 1, 4)), 0
    for shift in range(SHORTEST_FRAGMENT - len(scores), len(codes) - SHORTEST_FRAGMENT + 1):
        low, high = max(-shift, 0), min(len(scores), len(codes) - shift)
        total, peak, start, stop = 0.0, 0.0, low, low
        for step in range(low, high):
            total += scores[step, codes[step + shift]]
            if total > peak:
                peak, stop = total, step + 1
            if total <= 0 or total < peak - BREAK_COST or step == high - 1:
                if peak > BREAK_COST / 2 and stop - start >= SHORTEST_FRAGMENT:
                    row, count = found[count], count + 1
                    row[0], row[1], row[2], row[3] = peak, start, stop, start + shift
                total, peak, start = 0.0, 0.0, step + 1
    return found[:count]
