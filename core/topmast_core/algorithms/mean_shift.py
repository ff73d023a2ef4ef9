"""Mean shift on a grid, which finds dense points and the direction that density rises in."""

import numpy as np
from scipy.spatial import KDTree

from topmast_core.execution.compiling import compiled, compiled_fast


@compiled_fast
def mean_shift(
    weights: np.ndarray, starts: np.ndarray, sigma: float, steps: int
) -> tuple[np.ndarray, np.ndarray]:
    """Climb an (x, y, z) grid of non-negative weights from (n, 3) starts; lengths are in voxels.

    Returns where each start ends up, and the weighted mean of the grid under the Gaussian there.
    The papers' kernel exp(-1.5 (d/τ)²) has `sigma` τ/√3.
    """
    ends = starts.astype(np.float64)
    heights = np.zeros(len(starts), np.float32)
    reach = int(np.ceil(2.5 * sigma))
    kernel = np.empty((3, 2 * reach + 1))
    low, high = np.empty(3, np.int64), np.empty(3, np.int64)
    for n in range(len(starts)):
        at = ends[n]
        for _ in range(steps):
            for axis in range(3):
                low[axis] = max(round(at[axis]) - reach, 0)
                high[axis] = min(round(at[axis]) + reach + 1, weights.shape[axis])
                for i in range(low[axis], high[axis]):
                    kernel[axis, i - low[axis]] = np.exp(-0.5 * ((i - at[axis]) / sigma) ** 2)
            total = sum_x = sum_y = sum_z = 0.0
            for x in range(low[0], high[0]):
                for y in range(low[1], high[1]):
                    row = row_z = 0.0
                    for z in range(low[2], high[2]):
                        mass = weights[x, y, z] * kernel[2, z - low[2]]
                        row += mass
                        row_z += mass * z
                    across = kernel[0, x - low[0]] * kernel[1, y - low[1]]
                    total += across * row
                    sum_x += across * row * x
                    sum_y += across * row * y
                    sum_z += across * row_z
            heights[n] = total / (np.sqrt(2 * np.pi) * sigma) ** 3
            if total <= 0:
                break
            x_new, y_new, z_new = sum_x / total, sum_y / total, sum_z / total
            moved = (x_new - at[0]) ** 2 + (y_new - at[1]) ** 2 + (z_new - at[2]) ** 2
            at[0], at[1], at[2] = x_new, y_new, z_new
            if moved < 1e-4:
                break
    return ends, heights


def merge_points(points: np.ndarray, heights: np.ndarray, radius: float) -> np.ndarray:
    """(n,) for each of (n, 3) points, the highest kept point within `radius`: itself, if kept."""
    return absorb(KDTree(points).query_pairs(radius, output_type="ndarray"), heights)


def absorb(pairs: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """(n,) the item that stands for each, where (m, 2) pairs are alike and the higher one wins."""
    order = np.argsort(-heights, kind="stable")
    ranked = np.sort(np.argsort(order)[pairs], axis=1)
    return order[_absorb(ranked[np.argsort(ranked[:, 0])], len(order))][np.argsort(order)]


@compiled
def _absorb(ranked_pairs: np.ndarray, count: int) -> np.ndarray:
    keeper = np.arange(count)
    for better, worse in ranked_pairs:
        if keeper[better] == better and keeper[worse] == worse:
            keeper[worse] = better
    return keeper
