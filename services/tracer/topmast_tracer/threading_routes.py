"""Step 3: threading the sequences onto routes, by Smith-Waterman on DAQ."""

import numpy as np

from topmast_core.execution.compiling import compiled
from topmast_core.execution.threads import map_in_threads
from topmast_core.sequences.entities import Sequences
from topmast_core.tracing.evidence import letter_evidence
from topmast_core.tracing.fragments import Fragments
from topmast_tracer.graph import ResidueGraph, Threaded, as_fragments
from topmast_tracer.routing import Routes


def thread(
    graph: ResidueGraph, routes: Routes, sequences: Sequences, *, copies: list[int], repeats: int
) -> Fragments:
    """The best `repeats` (Ψ) alignments of each route, each way round, with and without a floor."""
    entities = np.flatnonzero(sequences.are(graph.polymer) * copies).tolist()
    if not entities:
        return Fragments.empty(graph.polymer)
    daq = letter_evidence(graph.residues).astype(np.float32)
    backwards, weights = _reversed_twins(graph), graph.polymer.weights
    codes = np.concatenate([sequences.entities[e].codes for e in entities])
    bounds = np.cumsum([0, *(len(sequences.entities[e].letters) for e in entities)])

    def along(path: np.ndarray) -> list[Threaded]:
        threaded: list[Threaded] = []
        for nodes in (path, *_unbroken(backwards[path[::-1]])):
            if len(nodes) < weights.shortest_fragment:
                continue
            for scores in (daq[nodes], np.maximum(daq[nodes], 0)):
                rows = _align(scores, codes, bounds, weights.shortest_fragment, weights.break_cost)
                for best in np.argsort(-rows[:, 0], kind="stable")[:repeats]:
                    start, stop, which, position = rows[best, 1:].astype(int).tolist()
                    threaded.append((entities[which], position, nodes[start:stop]))
        return threaded

    paths = np.split(routes.candidates, np.flatnonzero(routes.starts))[1:]
    threaded = [each for found in map_in_threads(along, paths) for each in found]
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


@compiled
def _align(
    scores: np.ndarray, all_codes: np.ndarray, bounds: np.ndarray, shortest: int, break_cost: float
) -> np.ndarray:
    """(n, 5) score, start, stop, sequence and first position of alignments to (steps, codes) odds.

    The sequences lie end to end, between their `bounds`. The paper's gap cost of 100 means that an
    alignment is, in effect, a run on one diagonal. So masking one and aligning again, as the paper
    does, just finds the next best run.
    """
    found, count = np.empty((len(scores) * len(all_codes) // shortest + 1, 5)), 0
    for which in range(len(bounds) - 1):
        codes = all_codes[bounds[which] : bounds[which + 1]]
        for shift in range(shortest - len(scores), len(codes) - shortest + 1):
            low, high = max(-shift, 0), min(len(scores), len(codes) - shift)
            total, peak, start, stop = 0.0, 0.0, low, low
            for step in range(low, high):
                total += scores[step, codes[step + shift]]
                if total > peak:
                    peak, stop = total, step + 1
                if total <= 0 or total < peak - break_cost or step == high - 1:
                    if peak > break_cost / 2 and stop - start >= shortest:
                        row, count = found[count], count + 1
                        row[0], row[1], row[2] = peak, start, stop
                        row[3], row[4] = which, start + shift
                    total, peak, start = 0.0, 0.0, step + 1
    return found[:count]
