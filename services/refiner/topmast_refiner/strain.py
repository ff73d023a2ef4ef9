"""The energy of geometric restraints, compiled.

Each function takes (atoms, 4) variables, of which the first three are a position in Å, adds to a
gradient of the same shape, and returns an energy in units of log probability.
"""

import math

import numpy as np

from topmast_core.execution.compiling import compiled_fast

Vector = tuple[float, float, float]


@compiled_fast
def _between(x: np.ndarray, start: int, end: int) -> Vector:
    return x[end, 0] - x[start, 0], x[end, 1] - x[start, 1], x[end, 2] - x[start, 2]


@compiled_fast
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@compiled_fast
def _cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@compiled_fast
def distance_energy(
    x: np.ndarray, gradient: np.ndarray, pairs: np.ndarray, limits: np.ndarray
) -> float:
    """(n, 2) pairs held by (n, 3) shortest length, longest length and weight."""
    energy = 0.0
    for n in range(len(pairs)):
        a, b = pairs[n, 0], pairs[n, 1]
        line = _between(x, a, b)
        length = math.sqrt(_dot(line, line)) + 1e-6
        miss = length - min(max(length, limits[n, 0]), limits[n, 1])
        if miss != 0:
            energy += limits[n, 2] * miss * miss
            pull = 2 * limits[n, 2] * miss / length
            for axis in range(3):
                gradient[a, axis] -= pull * line[axis]
                gradient[b, axis] += pull * line[axis]
    return energy


@compiled_fast
def torsion_angles(
    x: np.ndarray, quads: np.ndarray, angles: np.ndarray, slopes: np.ndarray
) -> None:
    """Fill in (n,) angles of (n, 4) atoms, and their (n, 4, 3) derivatives."""
    for n in range(len(quads)):
        first = _between(x, quads[n, 0], quads[n, 1])
        axle = _between(x, quads[n, 1], quads[n, 2])
        last = _between(x, quads[n, 2], quads[n, 3])
        before, after = _cross(first, axle), _cross(axle, last)
        square = _dot(axle, axle) + 1e-6
        length = math.sqrt(square)
        angles[n] = math.atan2(length * _dot(first, after), _dot(before, after))
        near, far = -length / (_dot(before, before) + 1e-4), length / (_dot(after, after) + 1e-4)
        p, q = _dot(first, axle) / square, _dot(last, axle) / square
        for axis in range(3):
            start, end = near * before[axis], far * after[axis]
            shift = q * end - p * start
            slopes[n, 0, axis], slopes[n, 1, axis] = start, shift - start
            slopes[n, 2, axis], slopes[n, 3, axis] = -shift - end, end


@compiled_fast
def apply_torques(
    gradient: np.ndarray, quads: np.ndarray, torques: np.ndarray, slopes: np.ndarray
) -> None:
    """Add the gradient that follows from (n,) derivatives of the energy by each angle."""
    for n in range(len(quads)):
        for corner in range(4):
            for axis in range(3):
                gradient[quads[n, corner], axis] += torques[n] * slopes[n, corner, axis]


@compiled_fast
def _spline(offset: float) -> tuple[Vector, Vector]:
    """The quadratic B-spline's three weights, `offset` bins from the middle one, and slopes."""
    low, high = 0.5 - offset, 0.5 + offset
    return (0.5 * low * low, 0.75 - offset * offset, 0.5 * high * high), (-low, -2 * offset, high)


@compiled_fast
def table_energy(
    angles: np.ndarray, torques: np.ndarray, which: np.ndarray, tables: np.ndarray
) -> float:
    """(2n,) angles, taken in pairs, in (n,) of some (tables, bins, bins) periodic energies."""
    bins, energy = tables.shape[1], 0.0
    per_radian = bins / (2 * math.pi)
    for n in range(len(which)):
        u, v = (angles[2 * n] + math.pi) * per_radian, (angles[2 * n + 1] + math.pi) * per_radian
        row, column = int(u + 0.5), int(v + 0.5)
        (along_u, slope_u), (along_v, slope_v) = _spline(u - row), _spline(v - column)
        by_u = by_v = 0.0
        for i in range(3):
            for j in range(3):
                value = tables[which[n], (row + i - 1) % bins, (column + j - 1) % bins]
                energy += value * along_u[i] * along_v[j]
                by_u += value * slope_u[i] * along_v[j]
                by_v += value * along_u[i] * slope_v[j]
        torques[2 * n], torques[2 * n + 1] = by_u * per_radian, by_v * per_radian
    return energy


@compiled_fast
def blur_energy(x: np.ndarray, gradient: np.ndarray, pairs: np.ndarray, weight: float) -> float:
    """Holds together the fourth variables, which set the B factors, of (n, 2) atoms."""
    energy = 0.0
    for n in range(len(pairs)):
        difference = x[pairs[n, 1], 3] - x[pairs[n, 0], 3]
        energy += weight * difference * difference
        gradient[pairs[n, 0], 3] -= 2 * weight * difference
        gradient[pairs[n, 1], 3] += 2 * weight * difference
    return energy
