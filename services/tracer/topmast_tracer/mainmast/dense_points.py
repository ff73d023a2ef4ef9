"""Step 1: local dense points, which line the ridges of the density."""

from typing import Annotated

import numpy as np

from topmast_core.algorithms.mean_shift import mean_shift, merge_points
from topmast_core.maps.density import DensityMap
from topmast_core.record import Record, Shape

SHIFT_STEPS = 4  # few: enough to reach a ridge, but not to slide along it to a peak
MERGE_RADIUS = 0.9  # Å
NOISE_FLOOR = 3.0  # times the median size of a voxel, which is two deviations of the solvent


class DensePoints(Record):
    positions: Annotated[np.ndarray, Shape("points 3")]  # Å
    masses: Annotated[np.ndarray, Shape("points")]  # of the voxels that climbed to each


def find_dense_points(density: DensityMap, threshold: float, sigma: float) -> DensePoints:
    """Mean shift of the voxels over `threshold`, with a Gaussian kernel of `sigma` Å.

    The contour is 1 in the map. The threshold is raised by the solvent's noise, if there is any.
    """
    threshold = np.hypot(threshold, min(NOISE_FLOOR * np.median(np.abs(density.values)), 1))
    weights = np.maximum(density.values - np.float32(threshold), 0)
    starts = np.argwhere(weights)
    ends, heights = mean_shift(
        weights, starts.astype(float), sigma / density.voxel_size[0], SHIFT_STEPS
    )
    positions = density.to_points(ends)
    kept, owners = np.unique(merge_points(positions, heights, MERGE_RADIUS), return_inverse=True)
    return DensePoints(
        positions=positions[kept], masses=np.bincount(owners, np.sqrt(weights[tuple(starts.T)]))
    )
