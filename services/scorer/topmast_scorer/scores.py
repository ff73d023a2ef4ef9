"""Step 10: scoring models, and ranking them."""

from typing import Annotated, TypedDict

import numpy as np
from scipy.spatial import KDTree

from topmast_core.algorithms.grouping import groups
from topmast_core.maps.density import DensityMap
from topmast_core.record import Record, Shape
from topmast_core.structure.model import Model
from topmast_core.structure.operators import Symmetry
from topmast_core.tracing.readings import Readings
from topmast_scorer.confidence import KEPT, NAMED, confidences, is_given
from topmast_scorer.daq import amino_acid_daq
from topmast_scorer.dot import dot_score
from topmast_scorer.sequence_check import SequenceCheck

CONSENSUS_RADIUS = 3.5  # Å


class ScoreFacts(TypedDict):
    by_chance: bool
    expected_right: float  # residues
    in_place: float  # the share of residues that are expected to have the right number
    refuted: bool
    astray_share: float


class ScoredModel(Record):
    label: str  # how it was made
    model: Model
    daq: Annotated[np.ndarray, Shape("residues")]  # NaN if no network has read the model
    dot: float
    confidence: Annotated[np.ndarray, Shape("residues")]
    backbone_confidence: Annotated[np.ndarray, Shape("residues")]
    likeliest: Annotated[np.ndarray, Shape("residues", np.uint8)]  # amino acid, by density alone
    symmetry: Symmetry
    sequence: SequenceCheck | None = None  # None if no network has read the model

    @property
    def has_daq(self) -> bool:
        return not np.isnan(self.daq).all()

    @property
    def confident(self) -> np.ndarray:
        """(residues,) which keep their names in the confident model, as a guess never does."""
        return (self.confidence >= NAMED) & is_given(self.model)

    @property
    def by_chance(self) -> bool:
        """Any sequence can be laid through noise, but then no residue of it is confident."""
        trusted = (self.confidence >= NAMED) | self.model.predicted
        return not trusted.any() and bool(self.backbone_confidence.mean() < KEPT)

    @property
    def refuted(self) -> bool:
        """Whether the map is clear enough to say that none of the given sequences is in it."""
        model, check = self.model, self.sequence
        if not check or model.predicted.any() or not any(p.given for p in model.entities):
            return False
        return check.refutes(np.arange(len(model.codes)))

    @property
    def astray(self) -> np.ndarray:
        """(residues,) those of a given sequence that were laid through some other protein."""
        if not self.sequence or not self.confident.any():  # all of it is in doubt
            return np.zeros(len(self.confidence), bool)
        return is_given(self.model) & self.sequence.astray(self.model)

    def facts(self) -> ScoreFacts:
        in_place = self.sequence.in_place if self.sequence else self.confidence
        return {
            "by_chance": self.by_chance,
            "expected_right": float(self.confidence.sum()),
            "in_place": float(in_place.mean()),
            "refuted": self.refuted,
            "astray_share": float(self.astray.mean()),
        }


def score(
    prepared: DensityMap, model: Model, readings: Readings, symmetry: Symmetry, *, label: str
) -> ScoredModel:
    confidence = confidences(model, readings)
    return ScoredModel(
        label=label,
        model=model,
        daq=amino_acid_daq(model, readings),
        confidence=confidence.right,
        backbone_confidence=confidence.backbone,
        sequence=confidence.sequence,
        likeliest=readings.letter_log_probability.argmax(axis=1),
        symmetry=symmetry,
        dot=dot_score(prepared, model),
    )


class BackboneWorthFacts(TypedDict):
    expected_right: float


class BackboneWorth(Record):
    expected_right: float  # residues

    def facts(self) -> BackboneWorthFacts:
        return {"expected_right": self.expected_right}


def judge_backbone(model: Model, readings: Readings) -> BackboneWorth:
    """What a backbone is worth, for choosing those to refine."""
    return BackboneWorth(expected_right=confidences(model, readings).right.sum())


def score_by_consensus(
    density: DensityMap, model: Model, voters: Model, *, label: str
) -> ScoredModel:
    """MAINMAST's step 6, for a model of one chain. Each chain of `voters` is a trace of it.

    A residue's confidence is the share of them that put it where the model does, and its backbone
    confidence the share that put any residue there.
    """
    traces = groups(voters.chain)
    same, any_residue = np.zeros((2, len(model.codes)))
    for rows in traces:
        anchors = voters.anchors[rows]
        _, own, theirs = np.intersect1d(model.number, voters.number[rows], return_indices=True)
        same[own] += np.linalg.norm(model.anchors[own] - anchors[theirs], axis=1) < CONSENSUS_RADIUS
        any_residue += KDTree(anchors).query(model.anchors)[0] < CONSENSUS_RADIUS
    return ScoredModel(
        label=label,
        model=model,
        daq=np.full(len(same), np.nan),
        confidence=same / len(traces),
        backbone_confidence=any_residue / len(traces),
        likeliest=model.codes,
        symmetry=Symmetry(kind="none"),
        dot=dot_score(density, model),
    )


def rank(models: list[ScoredModel]) -> list[tuple[float, ScoredModel]]:
    """Best first, by DAQ + DOT with each scaled so that the best model has 1.

    Both are totals over residues. By the paper's means, a model would gain by leaving out
    everything but its clearest helix.
    """
    totals = np.array([[each.daq.sum(), each.dot * len(each.daq)] for each in models])
    sums = (np.maximum(totals, 0) / np.maximum(totals.max(axis=0), 1e-9)).sum(axis=1)
    return [(float(sums[index]), models[index]) for index in np.argsort(-sums, kind="stable")]
