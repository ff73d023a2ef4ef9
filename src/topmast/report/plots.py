"""The points of the page's plots, as SVG wants them."""

from dataclasses import dataclass

import numpy as np

from topmast_core.results.half_maps import HalfMapResult
from topmast_core.results.quality import Quality
from topmast_core.results.result import ChainResult
from topmast_scorer.daq import WINDOW

DAQ_RANGE = (-1.0, 3.0)
LOWEST_FSC = -0.1  # where the plot's axis lies


@dataclass(frozen=True)
class FscCurve:
    title: str
    colour: str
    frequencies: list[float]  # 1/Å
    values: list[float]

    def points(self, limit: float, width: float, height: float) -> str:
        """In a plot that is `width` wide up to the frequency `limit`, and `height` from 1 to 0."""
        xs, ys = np.array(self.frequencies) / limit, 1 - np.maximum(self.values, LOWEST_FSC)
        return _points(width * xs[xs <= 1], height * ys[xs <= 1])


def fsc_curves(quality: Quality, halves: HalfMapResult | None) -> list[FscCurve]:
    others = {("half maps", "#1c2430"): halves.halves} if halves else {}
    if halves and (check := halves.cross_validation):
        others |= {("work half", "#d6452f"): check.work, ("free half", "#1b9e77"): check.free}
    return [
        FscCurve("map and model", "#2166ac", quality.fsc_frequencies, quality.fsc),
        *(FscCurve(*style, curve.frequencies, curve.fsc) for style, curve in others.items()),
    ]


def _points(xs: np.ndarray, ys: np.ndarray) -> str:
    return " ".join(map("{:.1f},{:.2f}".format, xs.tolist(), ys.tolist()))


def daq_lines(chain: ChainResult) -> list[str]:
    """For each unbroken stretch, its running mean of DAQ against position in the sequence."""
    if not chain.daq:
        return []
    numbers, daq = np.array(chain.numbers), np.array(chain.daq)
    low, high = (numbers.searchsorted(numbers + end) for end in (-WINDOW / 2, WINDOW / 2))
    totals = np.append(0, daq.cumsum())
    means = ((totals[high] - totals[low]) / (high - low)).clip(*DAQ_RANGE)
    runs = np.split(np.arange(len(numbers)), np.flatnonzero(np.diff(numbers) > 1) + 1)
    return [_points(numbers[run] - 0.5, means[run]) for run in runs]
