"""The squared difference between atoms' density and a map, compiled. Lengths are in voxels.

An atom is a product of three (1 - u²)⁴ profiles: close to a Gaussian, but it ends smoothly, so
the energy has no steps for the minimiser to trip over.
"""

import math

import numpy as np

from topmast_core.execution.compiling import compiled_fast

REACH = math.sqrt(11)  # standard deviations at which the profile ends
AREA = 256 / 315  # under the profile
WIDEST = 1.8  # voxels, of a standard deviation
SPAN = int(2 * REACH * WIDEST) + 2


@compiled_fast
def _profiles(atom: np.ndarray, shape: np.ndarray, bounds: np.ndarray, rows: np.ndarray) -> None:
    """Fill in (3, 2) first voxel and count, and (3, 3, SPAN) value and slopes by centre and σ."""
    radius = REACH * min(atom[3], WIDEST)
    inverse = 1 / radius
    height = inverse / AREA
    for axis in range(3):
        first = max(math.ceil(atom[axis] - radius), 0)
        count = max(min(math.floor(atom[axis] + radius) + 1, shape[axis]) - first, 0)
        bounds[axis, 0], bounds[axis, 1] = first, count
        for k in range(count):
            u = (first + k - atom[axis]) * inverse
            rest = 1 - u * u
            slope = 8 * height * u * rest * rest * rest * inverse
            value = height * rest * rest * rest * rest
            rows[axis, 0, k], rows[axis, 1, k] = value, slope
            rows[axis, 2, k] = REACH * (slope * u - value * inverse)


@compiled_fast
def add_atoms(grid: np.ndarray, shape: np.ndarray, atoms: np.ndarray, masses: np.ndarray) -> None:
    """Add (n, 4) centres and widths to a flattened grid of (3,) `shape`."""
    bounds, rows = np.empty((3, 2), np.int64), np.empty((3, 3, SPAN), np.float32)
    for n in range(len(atoms)):
        _profiles(atoms[n], shape, bounds, rows)
        for i in range(bounds[0, 1]):
            plane = masses[n] * rows[0, 0, i]
            for j in range(bounds[1, 1]):
                line = plane * rows[1, 0, j]
                start = ((bounds[0, 0] + i) * shape[1] + bounds[1, 0] + j) * shape[2] + bounds[2, 0]
                for k in range(bounds[2, 1]):
                    grid[np.uint64(start + k)] += line * rows[2, 0, k]


@compiled_fast
def add_slopes(
    difference: np.ndarray,
    shape: np.ndarray,
    atoms: np.ndarray,
    masses: np.ndarray,
    slopes: np.ndarray,
) -> float:
    """The sum of a flattened grid's squares. Fills in its (n, 4) derivatives by each atom."""
    bounds, rows = np.empty((3, 2), np.int64), np.empty((3, 3, SPAN), np.float32)
    for n in range(len(atoms)):
        _profiles(atoms[n], shape, bounds, rows)
        by_x = by_y = by_z = by_width = np.float32(0)
        for i in range(bounds[0, 1]):
            plane = plane_y = plane_z = plane_width = np.float32(0)
            for j in range(bounds[1, 1]):
                start = ((bounds[0, 0] + i) * shape[1] + bounds[1, 0] + j) * shape[2] + bounds[2, 0]
                line = line_z = line_width = np.float32(0)
                for k in range(bounds[2, 1]):
                    value = difference[np.uint64(start + k)]
                    line += value * rows[2, 0, k]
                    line_z += value * rows[2, 1, k]
                    line_width += value * rows[2, 2, k]
                plane += line * rows[1, 0, j]
                plane_y += line * rows[1, 1, j]
                plane_z += line_z * rows[1, 0, j]
                plane_width += line_width * rows[1, 0, j] + line * rows[1, 2, j]
            by_x += plane * rows[0, 1, i]
            by_y += plane_y * rows[0, 0, i]
            by_z += plane_z * rows[0, 0, i]
            by_width += plane_width * rows[0, 0, i] + plane * rows[0, 2, i]
        twice = 2 * masses[n]
        slopes[n, 0], slopes[n, 1], slopes[n, 2] = twice * by_x, twice * by_y, twice * by_z
        slopes[n, 3] = twice * by_width
    total = 0.0
    for voxel in range(len(difference)):
        total += difference[voxel] * difference[voxel]
    return total
