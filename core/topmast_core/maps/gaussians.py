"""Atoms laid on a grid as Gaussians."""

import numpy as np

from topmast_core.execution.compiling import compiled_fast

REACH = 2.8  # standard deviations


@compiled_fast
def add_gaussians(
    grid: np.ndarray, centres: np.ndarray, weights: np.ndarray, sigmas: np.ndarray
) -> None:
    """Add to an (x, y, z) grid Gaussians of total mass `weights`; lengths are in voxels."""
    profiles = np.empty((3, 2 * int(REACH * sigmas.max()) + 4 if len(sigmas) else 0), np.float32)
    low, high = np.empty(3, np.int64), np.empty(3, np.int64)
    for atom in range(len(centres)):
        sigma = sigmas[atom]
        for axis in range(3):
            centre = centres[atom, axis]
            low[axis] = max(int(np.ceil(centre - REACH * sigma)), 0)
            high[axis] = min(int(np.floor(centre + REACH * sigma)) + 1, grid.shape[axis])
            for i in range(low[axis], high[axis]):
                profiles[axis, i - low[axis]] = np.exp(-0.5 * ((i - centre) / sigma) ** 2)
        height = weights[atom] / (np.sqrt(2 * np.pi) * sigma) ** 3
        for x in range(low[0], high[0]):
            for y in range(low[1], high[1]):
                row = np.float32(height * profiles[0, x - low[0]] * profiles[1, y - low[1]])
                for z in range(low[2], high[2]):
                    grid[x, y, z] += row * profiles[2, z - low[2]]
