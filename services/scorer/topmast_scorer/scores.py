"""Step 10: scoring models, and ranking them."""

from typing import Annotated

import numpy as np

from topmast_core.density import DensityMap
from topmast_core.detection import Readings
from topmast_core.model import Model
from topmast_core.record import Record, Shape
from topmast_scorer.daq import amino_acid_daq, ca_daq
from topmast_scorer.dot import dot_score


class ScoredModel(Record):
    label: str  # how it was made
    model: Model
    daq: Annotated[np.ndarray, Shape("residues")]
    daq_ca: Annotated[np.ndarray, Shape("residues")]
    dot: float


def score(prepared: DensityMap, model: Model, readings: Readings, *, label: str) -> ScoredModel:
    return ScoredModel(
        label=label,
        model=model,
        daq=amino_acid_daq(model, readings),
        daq_ca=ca_daq(readings),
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
