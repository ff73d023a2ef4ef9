"""Step 10: scoring models, and ranking them."""

from typing import Annotated

import numpy as np

from topmast_core.density import DensityMap
from topmast_core.detection import Readings
from topmast_core.model import Model
from topmast_core.record import Facts, Record, Shape
from topmast_core.symmetry import Symmetry
from topmast_scorer.confidence import NAMED, confidences
from topmast_scorer.daq import amino_acid_daq
from topmast_scorer.dot import dot_score


class ScoredModel(Record):
    label: str  # how it was made
    model: Model
    daq: Annotated[np.ndarray, Shape("residues")]
    dot: float
    confidence: Annotated[np.ndarray, Shape("residues")]
    backbone_confidence: Annotated[np.ndarray, Shape("residues")]
    likeliest: Annotated[np.ndarray, Shape("residues", np.uint8)]  # amino acid, by density alone
    symmetry: Symmetry

    def facts(self) -> Facts:
        return {
            "expected_right": float(self.confidence.sum()),
            "doubtful_share": float((self.confidence < NAMED).mean()),
        }


def score(
    prepared: DensityMap, model: Model, readings: Readings, symmetry: Symmetry, *, label: str
) -> ScoredModel:
    confidence, backbone_confidence = confidences(model, readings)
    return ScoredModel(
        label=label,
        model=model,
        daq=amino_acid_daq(model, readings),
        confidence=confidence,
        backbone_confidence=backbone_confidence,
        likeliest=readings.amino_log_probability.argmax(axis=1),
        symmetry=symmetry,
        dot=dot_score(prepared, model),
    )


def rank(models: list[ScoredModel]) -> list[tuple[float, ScoredModel]]:
    """Best first, by DAQ + DOT with each scaled so that the best model has 1.

    Both are totals over residues. By the paper's means, a model would gain by leaving out
    everything but its clearest helix.
    """
    totals = np.array([[each.daq.sum(), each.dot * len(each.daq)] for each in models])
    sums = (np.maximum(totals, 0) / np.maximum(totals.max(axis=0), 1e-9)).sum(axis=1)
    return [(float(sums[index]), models[index]) for index in np.argsort(-sums, kind="stable")]
