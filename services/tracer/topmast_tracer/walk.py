"""The sequence-guided walk: Viterbi over (candidate residue, sequence position).

Threading after routing inherits every wrong turn of the route. The walk chooses route and
register together, so side chains decide the turns that the backbone leaves open.
"""

import numba
import numpy as np
from scipy import sparse

from topmast_core.evidence import BREAK_COST, MOLECULE_COST, residue_evidence
from topmast_core.fragments import Fragments
from topmast_core.sequences import Sequences
from topmast_core.threads import map_in_threads
from topmast_tracer.graph import ResidueGraph, Threaded, as_fragments

LEAST_PATH = BREAK_COST / 2  # less than a break, since a short path may yet be joined to another
MOST_ROUNDS = 12  # of each phase
INTACT_SHARE = 0.8  # a path that better ones have cut to less waits for the next round
_START = 255  # in place of a predecessor's rank


def walk(
    graph: ResidueGraph, sequences: Sequences, *, copies: list[int], noise: float = 0, seed: int = 0
) -> Fragments:
    """Paths that share no place in the map. `noise` shakes the scores, to find other paths."""
    walker = Walker(graph, sequences)
    shake = np.random.default_rng(seed).normal(0, noise, (len(walker.scores), 1))
    walker.scores += shake.astype(np.float32)
    for least in (MOLECULE_COST, LEAST_PATH):
        walker.take_paths(least, np.array(copies))
    return walker.fragments()


class Walker:
    """Claims paths through the graph, each of which takes its places away from later ones."""

    def __init__(self, graph: ResidueGraph, sequences: Sequences) -> None:
        self.graph, self.sequences = graph, sequences
        self.scores = residue_evidence(graph.residues)
        count = len(self.scores)
        self.codes = [protein.codes for protein in sequences.proteins]
        self.uses = [np.zeros(len(codes), np.int32) for codes in self.codes]
        self.free = np.ones(count, bool)
        pairs = np.concatenate([graph.rivals, graph.rivals[:, ::-1], np.indices((count, 2))[0]])
        self.rivals = sparse.csr_array((np.ones(len(pairs), bool), pairs.T), (count, count))
        self.paths: list[Threaded] = []

    def fragments(self) -> Fragments:
        return as_fragments(self.graph, self.sequences, self.paths)

    def decoy_scores(self) -> np.ndarray:
        """(proteins,) the best path that each sequence could take if it were reversed."""
        free_graph = self._free_graph()

        def best(codes: np.ndarray) -> float:
            paths = _viterbi(*free_graph, codes[::-1].copy(), np.ones(len(codes), bool), BREAK_COST)
            return max((path[0] for path in paths), default=0.0)

        return np.array(map_in_threads(best, self.codes))

    def take_paths(self, least: float | np.ndarray, copies: np.ndarray) -> None:
        """Claim paths that score `least` or more, best first, while (proteins,) `copies` last."""
        hopeful = np.flatnonzero(copies).tolist()
        for _ in range(MOST_ROUNDS):
            if hopeful:
                hopeful = self._round(hopeful, np.resize(least, len(copies)), copies)

    def _free_graph(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The first four arguments of `_viterbi`, for the candidates that are still free."""
        graph, renumbered = self.graph, (np.cumsum(self.free) - 1).astype(np.uint32)
        live = self.free[graph.first] & self.free[graph.second]
        bounds = np.searchsorted(renumbered[graph.second[live]], np.arange(self.free.sum() + 1))
        scores = np.ascontiguousarray(self.scores[self.free].T)
        return scores, bounds, renumbered[graph.first[live]], graph.link_score[live]

    def _round(self, proteins: list[int], least: np.ndarray, copies: np.ndarray) -> list[int]:
        """One Viterbi pass for each protein. Returns those that could still yield a path."""
        nodes, free_graph = np.flatnonzero(self.free), self._free_graph()

        def align(protein: int) -> list[tuple[float, int, int, np.ndarray, np.ndarray]]:
            is_open = self.uses[protein] < copies[protein]
            ends = _viterbi(*free_graph, self.codes[protein], is_open, least[protein])
            return [(total, protein, at, nodes[path], gains) for total, at, path, gains in ends]

        found = [path for paths in map_in_threads(align, proteins) for path in paths]
        found.sort(key=lambda path: -path[0])
        for rank, (total, protein, at, path, gains) in enumerate(found):
            is_open = self.uses[protein][at : at + len(path)] < copies[protein]
            start, stop, kept = _best_stretch(
                path, gains, is_open & self.free[path], self.rivals.indptr, self.rivals.indices
            )
            if kept >= max(least[protein], INTACT_SHARE * total) or (rank == 0 and stop > start):
                self.paths.append((protein, at + start, path[start:stop]))
                self.uses[protein][at + start : at + stop] += 1
                self.free[self.rivals[path[start:stop]].indices] = False
        return sorted({protein for _, protein, *_ in found})


@numba.njit(cache=True, fastmath=True, nogil=True)
def _viterbi(
    scores: np.ndarray,
    bounds: np.ndarray,
    first: np.ndarray,
    link_scores: np.ndarray,
    codes: np.ndarray,
    is_open: np.ndarray,
    least: float,
) -> list[tuple[float, int, np.ndarray, np.ndarray]]:
    """Local alignments of a sequence to the graph: score, first position, nodes, gain by node.

    `scores` is (21, nodes); the links into node j are `bounds[j]` to `bounds[j + 1]`.
    """
    count = scores.shape[1]
    back = np.empty((len(codes), count), np.uint8)
    total, peak = np.zeros((2, count), np.float32), np.zeros((2, count), np.float32)
    best, best_position = np.zeros(count, np.float32), np.zeros(count, np.int64)
    for position in range(len(codes)):
        before, now = total[position % 2], total[1 - position % 2]
        peak_before, peak_now = peak[position % 2], peak[1 - position % 2]
        if not is_open[position]:
            now[:] = 0
            continue
        gain, came_by = scores[codes[position]], back[position]
        for node in range(count):
            carried, chosen = np.float32(0), np.uint64(0)
            for link in range(np.uint64(bounds[node]), np.uint64(bounds[node + 1])):
                offer = before[first[link]] + link_scores[link]
                chosen = np.uint64(link) if offer > carried else chosen
                carried = max(offer, carried)
            value = carried + gain[node]
            highest = max(peak_before[first[chosen]] if carried > 0 else value, value)
            came_by[node] = chosen - np.uint64(bounds[node]) if carried > 0 else _START
            # A stretch that costs more than a break is no bridge, however much lies behind it.
            now[node] = value if value > highest - BREAK_COST else 0
            peak_now[node] = highest
            if value > best[node] and value >= highest:
                best[node], best_position[node] = value, position

    paths = []
    seen = np.zeros(count, np.bool_)
    path, gains = np.empty(len(codes), np.int64), np.empty(len(codes), np.float32)
    for end in np.argsort(-best, kind="mergesort"):
        if best[end] < least:
            break
        node, position = int(end), best_position[end]
        while not seen[node]:  # what lies further back belongs to a better path
            path[position], gains[position] = node, scores[codes[position], node]
            position -= 1
            if back[position + 1, node] == _START:
                break
            taken = bounds[node] + back[position + 1, node]
            gains[position + 1] += link_scores[taken]
            node = np.int64(first[taken]).item()
        own = slice(position + 1, best_position[end] + 1)
        score = gains[own].sum()
        if score >= least:
            seen[path[own]] = True
            paths.append((score, position + 1, path[own].copy(), gains[own].copy()))
    return paths


@numba.njit(cache=True, nogil=True)
def _best_stretch(
    path: np.ndarray, gains: np.ndarray, usable: np.ndarray, bounds: np.ndarray, rivals: np.ndarray
) -> tuple[int, int, float]:
    """Start, stop and score of a path's best run that is usable and never meets itself."""
    last_near = np.full(len(bounds), -1)
    running = np.concatenate((np.zeros(1), np.cumsum(gains)))
    best, earliest, start = (0, 0, 0.0), 0, 0
    for step, node in enumerate(path):
        earliest = max(earliest, last_near[node] + 1 if usable[step] else step + 1)
        for rival in rivals[bounds[node] : bounds[node + 1]]:
            last_near[rival] = step
        if earliest > step:
            continue
        if start < earliest:
            start = earliest + int(np.argmin(running[earliest : step + 1]))
        elif running[step] < running[start]:
            start = step
        if running[step + 1] - running[start] > best[2]:
            best = (start, step + 1, running[step + 1] - running[start])
    return best
