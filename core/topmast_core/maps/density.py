"""Density on a grid, and resampling it."""

from typing import Annotated

import numpy as np
from scipy import ndimage, sparse

from topmast_core.execution.threads import map_in_threads
from topmast_core.record import Record, Shape

LANCZOS_LOBES = 4
PLANES_AT_ONCE = 32


class DensityMap(Record):
    """Voxel (i, j, k) lies at `origin + (i, j, k) * voxel_size`, as ChimeraX shows it."""

    values: Annotated[np.ndarray, Shape("x y z")]
    origin: Annotated[np.ndarray, Shape("3", np.float64)]  # Å
    voxel_size: Annotated[np.ndarray, Shape("3", np.float64)]  # Å

    def to_voxels(self, points: np.ndarray) -> np.ndarray:
        """Fractional indices of (..., 3) points in Å."""
        return (points - self.origin) / self.voxel_size

    def to_points(self, voxels: np.ndarray) -> np.ndarray:
        """Positions in Å of (..., 3) indices."""
        return voxels * self.voxel_size + self.origin

    def at(self, points: np.ndarray) -> np.ndarray:
        """(...,) trilinear values at (..., 3) points in Å; zero outside the box."""
        voxels = np.moveaxis(self.to_voxels(points), -1, 0)
        return ndimage.map_coordinates(self.values, voxels, order=1)

    def cropped(self, low: np.ndarray, high: np.ndarray) -> "DensityMap":
        """The voxels from (3,) index `low` up to `high`, as far as the box has them."""
        low, high = (np.clip(corner, 0, self.values.shape).astype(int) for corner in (low, high))
        values = self.values[tuple(map(slice, low, high))]
        return self.replace(values=values, origin=self.to_points(low))

    def flipped(self) -> "DensityMap":
        """Mirrored in z within the same box, as ChimeraX's `volume flip` does it."""
        return self.replace(values=self.values[:, :, ::-1])

    def resampled(self, spacing: float) -> "DensityMap":
        """The same box on cubic voxels of `spacing` Å, low-passed first if those are coarser."""
        values = self.values
        for voxel in self.voxel_size:  # the first axis becomes the last, so three restore the order
            values = _along_first_axis(_lanczos(len(values), spacing / voxel), values)
        return self.replace(values=values, voxel_size=np.full(3, spacing))


def _along_first_axis(weights: sparse.csr_array, values: np.ndarray) -> np.ndarray:
    """(y, z, new) from (x, y, z) values and (new, x) weights."""
    planes = values.reshape(len(values), -1)
    result = np.empty((planes.shape[1], weights.shape[0]), np.float32)

    def fill(start: int) -> None:
        # A sparse product gives the same bits on any number of threads, unlike BLAS.
        some = slice(start, start + PLANES_AT_ONCE)
        result[:, some] = (weights[some] @ planes).T

    map_in_threads(fill, range(0, weights.shape[0], PLANES_AT_ONCE))
    return result.reshape(*values.shape[1:], -1)


def _lanczos(length: int, step: float) -> sparse.csr_array:
    """(new, old) weights that resample a row of `length` values at every `step` of them."""
    positions = np.arange(int((length - 1) / step + 1e-4) + 1) * step
    offsets = (positions[:, None] - np.arange(length)) / max(step, 1)
    weights = np.sinc(offsets) * np.sinc(offsets / LANCZOS_LOBES) * (abs(offsets) < LANCZOS_LOBES)
    weights[abs(weights) < 1e-9] = 0
    return sparse.csr_array(weights / weights.sum(axis=1, keepdims=True), dtype=np.float32)
