"""The sequence-guided walk: Viterbi over (candidate residue, sequence position).

Threading after routing inherits every wrong turn of the route. The walk chooses route and
register together, so side chains decide the turns that the backbone leaves open.
"""

from collections.abc import Callable, Iterable
from typing import TypedDict, TypeVar

import numpy as np
from scipy import sparse

from topmast_core.evidence import BREAK_COST, MOLECULE_COST, residue_evidence
from topmast_core.fragments import Fragments
from topmast_core.record import Record
from topmast_core.sequences import Sequences
from topmast_core.threads import map_in_threads
from topmast_tracer.graph import ResidueGraph, Threaded, as_fragments
from topmast_tracer.territory import territories
from topmast_tracer.viterbi import best_paths, best_stretch

LEAST_PATH = BREAK_COST / 2  # less than a break, since a short path may yet be joined to another
FIRST_PICK_SHARE = 0.4  # of the proteins, drawn by lot in a shaken walk
MOST_ROUNDS = 12  # of each phase; or one for each copy found, since a round may add only one
INTACT_SHARE = 0.8  # a path that better ones have cut to less waits for the next round

Found = TypeVar("Found")
_Subgraph = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]  # as `best_paths` takes it


class CensusFacts(TypedDict):
    copies: list[int]


class Census(Record):
    copies: tuple[int, ...]  # for each protein
    sightings: Fragments  # see `territory`

    def facts(self) -> CensusFacts:
        return {"copies": list(self.copies)}


def walk(
    graph: ResidueGraph, sequences: Sequences, census: Census, *, noise: float = 0, seed: int = 0
) -> Fragments:
    """Paths that share no place in the map. `noise` shakes the scores, to find other paths."""
    walker, copies = Walker(graph, sequences, census.sightings), np.array(census.copies)
    if noise:
        rng = np.random.default_rng(seed)
        walker.scores += rng.normal(0, noise, (len(walker.scores), 1)).astype(np.float32)
        # Or the longest sequence would always get the places that several could fill.
        walker.take_paths(MOLECULE_COST, copies * (rng.random(len(copies)) < FIRST_PICK_SHARE))
    walker.take_paths(MOLECULE_COST, copies)
    if walker.territories:  # a domain that threading missed may lie outside
        walker.take_paths(MOLECULE_COST, copies, anywhere=True)
    walker.take_paths(LEAST_PATH, copies)
    return walker.fragments()


class Walker:
    """Claims paths through the graph, each of which takes its places away from later ones."""

    def __init__(self, graph: ResidueGraph, sequences: Sequences, sightings: Fragments) -> None:
        self.graph, self.sequences = graph, sequences
        self.territories = territories(graph, sightings)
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

    def best_alone(self, proteins: Iterable[int], *, backwards: bool = False) -> np.ndarray:
        """The score of the best path that each could still take, if need be as its own decoy."""

        def best(protein: int, _: np.ndarray, subgraph: _Subgraph) -> float:
            codes = self.codes[protein][:: -1 if backwards else 1].copy()
            paths = best_paths(*subgraph, codes, np.ones(len(codes), bool), BREAK_COST)
            return max((path[0] for path in paths), default=0.0)

        return np.array(self._for_each(best, proteins, self.territories))

    def take_paths(
        self, least: float | np.ndarray, copies: np.ndarray, *, anywhere: bool = False
    ) -> None:
        """Claim paths that score `least` or more, best first, while (proteins,) `copies` last.

        A protein that was sighted keeps to its territory, unless it may go `anywhere`.
        """
        hopeful, limits = np.flatnonzero(copies).tolist(), {} if anywhere else self.territories
        # Those that were sighted go first, and leave the others much less to search.
        for group in [p for p in hopeful if p in limits], [p for p in hopeful if p not in limits]:
            done = 0
            while group and done < max(MOST_ROUNDS, *(self.uses[p].max() for p in group)):
                group = self._round(group, np.resize(least, len(copies)), copies, limits)
                done += 1

    def _for_each(
        self,
        work: Callable[[int, np.ndarray, _Subgraph], Found],
        proteins: Iterable[int],
        limits: dict[int, np.ndarray],
    ) -> list[Found]:
        """`work` on each protein, with the free candidates that it may use and their graph."""
        whole = self._subgraph(self.free)

        def within(p: int) -> Found:
            return work(p, *(self._subgraph(self.free & limits[p]) if p in limits else whole))

        return map_in_threads(within, proteins)

    def _subgraph(self, chosen: np.ndarray) -> tuple[np.ndarray, _Subgraph]:
        nodes, links = self.graph.among(chosen)
        return nodes, (np.ascontiguousarray(self.scores[nodes].T), *links)

    def _round(
        self,
        proteins: list[int],
        least: np.ndarray,
        copies: np.ndarray,
        limits: dict[int, np.ndarray],
    ) -> list[int]:
        """One Viterbi pass for each protein. Returns those that could still yield a path."""

        def align(protein: int, nodes: np.ndarray, subgraph: _Subgraph) -> list[tuple]:
            is_open = self.uses[protein] < copies[protein]
            ends = best_paths(*subgraph, self.codes[protein], is_open, least[protein])
            return [(total, protein, at, nodes[path], gains) for total, at, path, gains in ends]

        found = [path for paths in self._for_each(align, proteins, limits) for path in paths]
        found.sort(key=lambda path: -path[0])
        for rank, (total, protein, at, path, gains) in enumerate(found):
            is_open = self.uses[protein][at : at + len(path)] < copies[protein]
            start, stop, kept = best_stretch(
                path, gains, is_open & self.free[path], self.rivals.indptr, self.rivals.indices
            )
            if kept >= max(least[protein], INTACT_SHARE * total) or (rank == 0 and stop > start):
                self.paths.append((protein, at + start, path[start:stop]))
                self.uses[protein][at + start : at + stop] += 1
                self.free[self.rivals[path[start:stop]].indices] = False
        return sorted({protein for _, protein, *_ in found})
