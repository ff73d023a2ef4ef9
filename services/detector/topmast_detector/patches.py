"""The density around a residue, sampled at points fixed in the residue's own frame."""

import numpy as np

from topmast_core.algorithms.geometry import frame_axes
from topmast_core.execution.compiling import compiled_fast

CENTRE = np.array([-0.1, -0.4, -0.9])  # Å, between Cα and Cβ
FINE_RADIUS = 6.4  # Å; points are 1 Å apart within it, and 2 Å apart out to about 10 Å
PATCH_WIDTH = 1536  # the points, and then their mean and spread


def patch_points(width: int, centre: np.ndarray, spacing: float, fine_radius: float) -> np.ndarray:
    """(3, width - 2) Å: `spacing` apart within `fine_radius` of the centre, twice that beyond."""
    lattice = np.indices((23, 23, 23)).reshape(3, -1).T - 11
    radius = spacing * np.linalg.norm(lattice, axis=1)
    eligible = np.flatnonzero((radius <= fine_radius) | (lattice % 2 == 0).all(axis=1))
    nearest = eligible[np.argsort(radius[eligible], kind="stable")[: width - 2]]
    return np.ascontiguousarray((spacing * lattice[np.sort(nearest)] + centre).T, np.float32)


POINTS = patch_points(PATCH_WIDTH, CENTRE, 1, FINE_RADIUS)  # Å in the residue's frame


def sample_patches(
    density: np.ndarray, backbones: np.ndarray, points: np.ndarray = POINTS
) -> np.ndarray:
    """(n, points + 2) standardised patches of a 1 Å (x, y, z) grid.

    `backbones` is (n, 3, 3): N, Cα and C in Å from the first voxel. Beyond the grid, its
    outermost voxels repeat.
    """
    backbones = backbones.astype(np.float32)
    patches = np.empty((len(backbones), points.shape[1] + 2), np.float32)
    _sample(density, backbones[:, 1].copy(), frame_axes(backbones), points, patches)
    return patches


@compiled_fast
def _sample(
    density: np.ndarray, cas: np.ndarray, axes: np.ndarray, points: np.ndarray, out: np.ndarray
) -> None:
    count = points.shape[1]
    flat = density.reshape(-1)
    corner = np.empty(count, np.uint64)
    fraction = np.empty((3, count), np.float32)
    one, dy = np.uint64(1), np.uint64(density.shape[2])
    dx = dy * np.uint64(density.shape[1])
    for n in range(len(cas)):
        # Positions first and look-ups after, so that each loop vectorises.
        corner[:] = 0
        for axis, stride in enumerate((dx, dy, one)):
            a, b, c, ca = axes[n, 0, axis], axes[n, 1, axis], axes[n, 2, axis], cas[n, axis]
            limit = np.float32(density.shape[axis] - 1.001)
            for p in range(count):
                at = ca + a * points[0, p] + b * points[1, p] + c * points[2, p]
                at = min(max(at, np.float32(0)), limit)
                fraction[axis, p] = at - np.floor(at)
                corner[p] += np.uint64(np.int32(at)) * stride
        total = squares = np.float32(0)
        for p in range(count):
            i, fx, fy, fz = corner[p], fraction[0, p], fraction[1, p], fraction[2, p]
            j, k, m = i + dy, i + dx, i + dx + dy
            v00 = flat[i] + fz * (flat[i + one] - flat[i])
            v01 = flat[j] + fz * (flat[j + one] - flat[j])
            v10 = flat[k] + fz * (flat[k + one] - flat[k])
            v11 = flat[m] + fz * (flat[m + one] - flat[m])
            low, high = v00 + fy * (v01 - v00), v10 + fy * (v11 - v10)
            value = low + fx * (high - low)
            out[n, p] = value
            total += value
            squares += value * value
        mean = np.float32(total / count)
        spread = np.float32(np.sqrt(max(squares / count - mean * mean, 0) + 0.03**2))
        for p in range(count):
            out[n, p] = (out[n, p] - mean) / spread
        out[n, count] = 4 * mean / spread
        out[n, count + 1] = 4 * np.log(spread / 0.3)
