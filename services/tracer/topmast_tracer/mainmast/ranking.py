"""Step 5, first half: ranking the sweep's traces by threading score."""

from typing import TypedDict

import numpy as np

from topmast_core.chemistry.amino_acids import CA, SLOTS
from topmast_core.errors import NothingBuiltError
from topmast_core.record import Record
from topmast_core.sequences.entities import PolymerEntity
from topmast_core.structure.model import START_B, Model
from topmast_tracer.mainmast.handedness import check_hand
from topmast_tracer.mainmast.size_threading import Trace
from topmast_tracer.mainmast.traces import Traces

VOTERS = 100  # the best-threaded traces, whose consensus is the confidence
# Of all traces, at most: half run backwards, and half of the rest have the worse Cα step.
VOTING_SHARE = 1 / 8
ALIKE = 1.0  # Å: traces that are nowhere further apart would refine to the same model


class ShortlistFacts(TypedDict):
    scores: list[float]


class Shortlist(Record):
    traces: tuple[Trace, ...]  # the best threaded first

    def facts(self) -> ShortlistFacts:
        return {"scores": [each.score for each in self.traces]}


def shortlist(sweep: list[Traces], *, count: int, trust_hand: bool) -> Shortlist:
    """The `count` best traces that differ from each other, or as many as there are."""
    chosen: list[Trace] = []
    for each in _ranked(sweep):
        if len(chosen) < count and not any(_alike(each, better) for better in chosen):
            chosen.append(each)
    if not trust_hand:
        check_hand(chosen[0].anchors)
    return Shortlist(traces=tuple(chosen))


def pick(shortlist: Shortlist, protein: PolymerEntity, *, place: int) -> Model:
    """One trace as a model that has only its Cα."""
    return _as_chains([shortlist.traces[place]], protein)


def voters(sweep: list[Traces], protein: PolymerEntity) -> Model:
    """The best-threaded traces, each as a chain of Cα."""
    ranked = _ranked(sweep)
    return _as_chains(ranked[: min(VOTERS, int(np.ceil(VOTING_SHARE * len(ranked))))], protein)


def _ranked(sweep: list[Traces]) -> list[Trace]:
    traces = [each for part in sweep for each in part.traces]
    if not traces:
        raise NothingBuiltError("No chain could be traced in this map.")
    return sorted(traces, key=lambda each: -each.score)


def _alike(first: Trace, second: Trace) -> bool:
    return np.array_equal(first.numbers, second.numbers) and bool(
        np.linalg.norm(first.anchors - second.anchors, axis=1).max() < ALIKE
    )


def _as_chains(traces: list[Trace], protein: PolymerEntity) -> Model:
    numbers = np.concatenate([each.numbers for each in traces])
    atoms = np.full((len(numbers), SLOTS, 3), np.nan)
    atoms[:, CA] = np.concatenate([each.anchors for each in traces])
    return Model(
        entities=(protein,),
        chain_entity=np.zeros(len(traces)),
        chain=np.repeat(np.arange(len(traces)), [len(each.anchors) for each in traces]),
        number=numbers,
        codes=protein.codes[numbers - 1],
        atoms=atoms,
        b_factors=np.full(atoms.shape[:2], START_B),
        predicted=np.zeros(len(numbers)),
    )
