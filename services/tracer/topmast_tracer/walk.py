"""The sequence-guided walk: Viterbi over (candidate residue, sequence position).

Threading after routing inherits every wrong turn of the route. The walk chooses route and
register together, so the letters decide the turns that the backbone leaves open.
"""

from collections.abc import Callable, Iterable
from typing import TypedDict, TypeVar

import numpy as np
from scipy import sparse

from topmast_core.execution.threads import map_in_threads
from topmast_core.record import Record
from topmast_core.sequences.entities import Sequences
from topmast_core.tracing.evidence import residue_evidence
from topmast_core.tracing.fragments import Fragments
from topmast_tracer.graph import ResidueGraph, Threaded, as_fragments
from topmast_tracer.territory import territories
from topmast_tracer.viterbi import best_paths, best_stretch

FIRST_PICK_SHARE = 0.4  # of the entities, drawn by lot in a shaken walk
MOST_ROUNDS = 12  # of each phase; or one for each copy found, since a round may add only one
INTACT_SHARE = 0.8  # a path that better ones have cut to less waits for the next round

Found = TypeVar("Found")
_Subgraph = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]  # as `best_paths` takes it


class CensusFacts(TypedDict):
    copies: list[int]


class Census(Record):
    copies: tuple[int, ...]  # for each entity
    sightings: Fragments  # see `territory`

    def facts(self) -> CensusFacts:
        return {"copies": list(self.copies)}


def walk(
    graph: ResidueGraph, sequences: Sequences, census: Census, *, noise: float = 0, seed: int = 0
) -> Fragments:
    """Paths that share no place in the map. `noise` shakes the scores, to find other paths."""
    walker, copies = Walker(graph, sequences, census.sightings), np.array(census.copies)
    molecule_cost = graph.polymer.weights.molecule_cost
    if noise:
        rng = np.random.default_rng(seed)
        walker.scores += rng.normal(0, noise, (len(walker.scores), 1)).astype(np.float32)
        # Or the longest sequence would always get the places that several could fill.
        walker.take_paths(molecule_cost, copies * (rng.random(len(copies)) < FIRST_PICK_SHARE))
    walker.take_paths(molecule_cost, copies)
    if walker.territories:  # a domain that threading missed may lie outside
        walker.take_paths(molecule_cost, copies, anywhere=True)
    walker.take_paths(walker.least_path, copies)
    return walker.fragments()


class Walker:
    """Claims paths through the graph, each of which takes its places away from later ones."""

    def __init__(self, graph: ResidueGraph, sequences: Sequences, sightings: Fragments) -> None:
        self.graph, self.sequences = graph, sequences
        self.own = sequences.are(graph.polymer)
        self.break_cost = graph.polymer.weights.break_cost
        self.least_path = self.break_cost / 2  # since a short path may yet be joined to another
        self.territories = territories(graph, sightings)
        self.scores = residue_evidence(graph.residues)
        count = len(self.scores)
        self.codes = [entity.codes for entity in sequences.entities]
        self.uses = [np.zeros(len(codes), np.int32) for codes in self.codes]
        self.free = np.ones(count, bool)
        pairs = np.concatenate([graph.rivals, graph.rivals[:, ::-1], np.indices((count, 2))[0]])
        self.rivals = sparse.csr_array((np.ones(len(pairs), bool), pairs.T), (count, count))
        self.paths: list[Threaded] = []

    def fragments(self) -> Fragments:
        return as_fragments(self.graph, self.sequences, self.paths)

    def best_alone(self, entities: Iterable[int], *, backwards: bool = False) -> np.ndarray:
        """The score of the best path that each could still take, if need be as its own decoy."""

        def best(entity: int, _: np.ndarray, subgraph: _Subgraph) -> float:
            if not self.own[entity]:
                return 0.0
            codes = self.codes[entity][:: -1 if backwards else 1].copy()
            is_open = np.ones(len(codes), bool)
            paths = best_paths(*subgraph, codes, is_open, self.break_cost, self.break_cost)
            return max((path[0] for path in paths), default=0.0)

        return np.array(self._for_each(best, entities, self.territories))

    def take_paths(
        self, least: float | np.ndarray, copies: np.ndarray, *, anywhere: bool = False
    ) -> None:
        """Claim paths that score `least` or more, best first, while (entities,) `copies` last.

        An entity that was sighted keeps to its territory, unless it may go `anywhere`.
        """
        hopeful = np.flatnonzero(copies * self.own).tolist()
        limits = {} if anywhere else self.territories
        # Those that were sighted go first, and leave the others much less to search.
        for group in [e for e in hopeful if e in limits], [e for e in hopeful if e not in limits]:
            done = 0
            while group and done < max(MOST_ROUNDS, *(self.uses[e].max() for e in group)):
                group = self._round(group, np.resize(least, len(copies)), copies, limits)
                done += 1

    def _for_each(
        self,
        work: Callable[[int, np.ndarray, _Subgraph], Found],
        entities: Iterable[int],
        limits: dict[int, np.ndarray],
    ) -> list[Found]:
        """`work` on each entity, with the free candidates that it may use and their graph."""
        whole = self._subgraph(self.free)

        def within(e: int) -> Found:
            return work(e, *(self._subgraph(self.free & limits[e]) if e in limits else whole))

        return map_in_threads(within, entities)

    def _subgraph(self, chosen: np.ndarray) -> tuple[np.ndarray, _Subgraph]:
        nodes, links = self.graph.among(chosen)
        return nodes, (np.ascontiguousarray(self.scores[nodes].T), *links)

    def _round(
        self,
        entities: list[int],
        least: np.ndarray,
        copies: np.ndarray,
        limits: dict[int, np.ndarray],
    ) -> list[int]:
        """One Viterbi pass for each entity. Returns those that could still yield a path."""

        def align(entity: int, nodes: np.ndarray, subgraph: _Subgraph) -> list[tuple]:
            codes, is_open = self.codes[entity], self.uses[entity] < copies[entity]
            ends = best_paths(*subgraph, codes, is_open, least[entity], self.break_cost)
            return [(total, entity, at, nodes[path], gains) for total, at, path, gains in ends]

        found = [path for paths in self._for_each(align, entities, limits) for path in paths]
        found.sort(key=lambda path: -path[0])
        for rank, (total, entity, at, path, gains) in enumerate(found):
            is_open = self.uses[entity][at : at + len(path)] < copies[entity]
            start, stop, kept = best_stretch(
                path, gains, is_open & self.free[path], self.rivals.indptr, self.rivals.indices
            )
            if kept >= max(least[entity], INTACT_SHARE * total) or (rank == 0 and stop > start):
                self.paths.append((entity, at + start, path[start:stop]))
                self.uses[entity][at + start : at + stop] += 1
                self.free[self.rivals[path[start:stop]].indices] = False
        return sorted({entity for _, entity, *_ in found})
