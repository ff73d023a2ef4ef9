"""The points of the page's plots, as SVG wants them."""

from collections.abc import Iterable

import numpy as np

from topmast_core.results.result import ChainResult
from topmast_scorer.daq import WINDOW

DAQ_RANGE = (-1.0, 3.0)


def points(xs: Iterable[float], ys: Iterable[float]) -> str:
    return " ".join(f"{x:.4g},{y:.3g}" for x, y in zip(xs, ys, strict=True))


def daq_lines(chain: ChainResult) -> list[str]:
    """For each unbroken stretch, its running mean of DAQ against position in the sequence."""
    if not chain.daq:
        return []
    numbers, daq = np.array(chain.numbers), np.array(chain.daq)
    low, high = (numbers.searchsorted(numbers + end) for end in (-WINDOW / 2, WINDOW / 2))
    totals = np.append(0, daq.cumsum())
    means = ((totals[high] - totals[low]) / (high - low)).clip(*DAQ_RANGE)
    runs = np.split(np.arange(len(numbers)), np.flatnonzero(np.diff(numbers) > 1) + 1)
    return [points(numbers[run] - 0.5, means[run]) for run in runs]
