"""Fourier shells: spectra, shell correlations, and radial filters."""

from typing import Annotated, Self

import numpy as np
from scipy import fft

from topmast_core.execution.compiling import compiled
from topmast_core.execution.threads import idle_cores
from topmast_core.maps.density import DensityMap
from topmast_core.record import Record, Shape

SHELL = 0.0125  # 1/Å, at least
STEPS = 64  # within a shell, at which a filter is tabulated
BROADEST = 10.0  # Å: coarser shells say more about the solvent and the mask than about the model


class ShellCorrelation(Record):
    """A Fourier shell correlation."""

    frequencies: Annotated[np.ndarray, Shape("shells")]  # 1/Å
    correlations: Annotated[np.ndarray, Shape("shells")]

    @classmethod
    def of_powers(
        cls, frequencies: np.ndarray, first: np.ndarray, shared: np.ndarray, second: np.ndarray
    ) -> Self:
        correlations = shared / np.maximum(np.sqrt(first * second), 1e-30)
        return cls(frequencies=frequencies, correlations=correlations)

    def crossing(self, level: float = 0.5) -> float:
        """The resolution in Å at which the curve falls below `level` for good.

        That is where it has gathered most above the level, so a dip or a late spike is passed over.
        """
        excess = np.where(self.frequencies > 1 / BROADEST, self.correlations - level, 1e-6)
        last = int(np.cumsum(excess).argmax())
        pair = slice(last, last + 2)
        frequency = np.interp(-level, -self.correlations[pair], self.frequencies[pair])
        return float(1 / max(frequency, self.frequencies[1]))


class Shells:
    """The Fourier coefficients of a box, sorted into shells."""

    def __init__(self, grid: DensityMap) -> None:
        self.shape = grid.values.shape
        self.padded = [fft.next_fast_len(side, real=True) for side in self.shape]
        axes = [fft.fftfreq(n, step) for n, step in zip(self.padded, grid.voxel_size, strict=True)]
        x, y, z = (axis.astype(np.float32) ** 2 for axis in axes)
        self.radii = np.sqrt(x[:, None, None] + y[:, None] + z[: len(z) // 2 + 1])  # 1/Å
        width = max(SHELL, 1 / (grid.voxel_size * self.padded).max())
        self.frequencies = width * np.arange(max(int(0.5 / grid.voxel_size.max() / width), 1) + 1)
        self._steps = (self.radii * np.float32(STEPS / width)).astype(np.uint16)

    def transform(self, values: np.ndarray) -> np.ndarray:
        with idle_cores() as cores:
            return fft.rfftn(values, self.padded, workers=cores)

    def invert(self, coefficients: np.ndarray) -> np.ndarray:
        with idle_cores() as cores:
            values = fft.irfftn(coefficients, self.padded, workers=cores)
        return values[tuple(map(slice, self.shape))]

    def spread(self, per_shell: np.ndarray) -> np.ndarray:
        """A factor for each coefficient from (shells,) factors; zero past the last shell."""
        places = np.arange(self._steps.max() + 1) / STEPS
        table = np.interp(places, np.arange(len(per_shell)), per_shell, right=0)
        return table.astype(np.float32)[self._steps]

    def power(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """(shells,) the mean products of two sets of coefficients."""
        return _means(self._steps.ravel(), first.ravel(), second.ravel(), len(self.frequencies))

    def powers(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """(3, shells) the first's power, the one that both share, and the second's."""
        pairs = (first, first), (first, second), (second, second)
        return np.array([self.power(*pair) for pair in pairs])

    def correlation(self, first: np.ndarray, second: np.ndarray) -> ShellCorrelation:
        return ShellCorrelation.of_powers(self.frequencies, *self.powers(first, second))


@compiled
def _means(steps: np.ndarray, first: np.ndarray, second: np.ndarray, count: int) -> np.ndarray:
    sums, sizes = np.zeros(count), np.zeros(count)
    for n in range(len(steps)):
        shell = (steps[n] + STEPS // 2) // STEPS
        if shell < count:
            sums[shell] += first[n].real * second[n].real + first[n].imag * second[n].imag
            sizes[shell] += 1
    for shell in range(count):
        sums[shell] /= max(sizes[shell], 1)
    return sums
