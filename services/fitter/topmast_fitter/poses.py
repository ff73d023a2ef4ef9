"""Rigid poses of a body, and refining them locally."""

from typing import Annotated, Self

import numpy as np

from topmast_core.execution.compiling import compiled_fast
from topmast_core.execution.threads import map_in_threads
from topmast_core.maps.density import DensityMap
from topmast_core.record import Record, Shape

FIRST_STEP, LAST_STEP = 0.6, 0.03  # voxels that the atoms move, as a root mean square
MOST_STEPS = 40
CHUNK = 64  # poses that one thread refines at a time


class Poses(Record):
    """Each is applied as `points @ rotation + shift`."""

    rotation: Annotated[np.ndarray, Shape("poses 3 3", np.float64)]
    shift: Annotated[np.ndarray, Shape("poses 3", np.float64)]  # Å
    score: Annotated[np.ndarray, Shape("poses", np.float64)]

    @classmethod
    def of(cls, motions: list[tuple[np.ndarray, np.ndarray]]) -> Self:
        return cls(
            rotation=np.reshape([rotation for rotation, _ in motions], (-1, 3, 3)),
            shift=np.reshape([shift for _, shift in motions], (-1, 3)),
            score=np.zeros(len(motions)),
        )

    def apply(self, points: np.ndarray) -> np.ndarray:
        """(poses, n, 3) where (n, 3) points go."""
        return points @ self.rotation + self.shift[:, None]

    def best(self, count: int) -> Self:
        return self.select("poses", np.argsort(-self.score, kind="stable")[:count])


def refine(field: DensityMap, points: np.ndarray, poses: Poses) -> Poses:
    """Each pose moved uphill. Its score is the mean of the field at the (n, 3) points."""
    centre, spacing = points.mean(axis=0, dtype=float), field.voxel_size[0]
    arms = (points - centre) / spacing
    rotation, scores = poses.rotation.copy(), np.zeros(len(poses.score))
    at = field.to_voxels(centre @ rotation + poses.shift)
    map_in_threads(
        lambda part: _climb(field.values, arms, rotation[part], at[part], scores[part]),
        [slice(start, start + CHUNK) for start in range(0, len(scores), CHUNK)],
    )
    return Poses(rotation=rotation, shift=field.to_points(at) - centre @ rotation, score=scores)


@compiled_fast
def _climb(
    grid: np.ndarray, arms: np.ndarray, rotations: np.ndarray, centres: np.ndarray, out: np.ndarray
) -> None:
    """Steepest ascent, in place, with a step that halves whenever it overshoots."""
    inertia = 1e-6
    for arm in arms:
        inertia += 2 / 3 * (arm[0] ** 2 + arm[1] ** 2 + arm[2] ** 2) / len(arms)
    turned, moved = np.empty((3, 3)), np.empty(3)
    for pose in range(len(out)):
        rotation, centre, step = rotations[pose], centres[pose], FIRST_STEP
        best = _pull(grid, arms, rotation, centre)
        for _ in range(MOST_STEPS):
            _, fx, fy, fz, tx, ty, tz = best
            scale = step / np.sqrt(
                fx**2 + fy**2 + fz**2 + (tx**2 + ty**2 + tz**2) / inertia + 1e-20
            )
            moved[0], moved[1] = centre[0] + scale * fx, centre[1] + scale * fy
            moved[2] = centre[2] + scale * fz
            # Cayley's form of a small turn, which is exactly orthogonal.
            a, b, c = scale * tx / inertia / 2, scale * ty / inertia / 2, scale * tz / inertia / 2
            factor = 2 / (1 + a * a + b * b + c * c)
            for row in range(3):
                x, y, z = rotation[row, 0], rotation[row, 1], rotation[row, 2]
                u, v, w = b * z - c * y, c * x - a * z, a * y - b * x
                turned[row, 0] = x + factor * (u + b * w - c * v)
                turned[row, 1] = y + factor * (v + c * u - a * w)
                turned[row, 2] = z + factor * (w + a * v - b * u)
            trial = _pull(grid, arms, turned, moved)
            if trial[0] > best[0]:
                best, step = trial, 1.2 * step
                for row in range(3):
                    centre[row] = moved[row]
                    for column in range(3):
                        rotation[row, column] = turned[row, column]
            elif (step := step / 2) < LAST_STEP:
                break
        out[pose] = best[0] / len(arms)


@compiled_fast
def _pull(
    grid: np.ndarray, arms: np.ndarray, rotation: np.ndarray, centre: np.ndarray
) -> tuple[float, float, float, float, float, float, float]:
    """The sum of the trilinear grid over a body's points, then its force and its torque."""
    total = fx = fy = fz = tx = ty = tz = 0.0
    nx, ny, nz = grid.shape
    for n in range(len(arms)):
        a, b, c = arms[n, 0], arms[n, 1], arms[n, 2]
        rx = a * rotation[0, 0] + b * rotation[1, 0] + c * rotation[2, 0]
        ry = a * rotation[0, 1] + b * rotation[1, 1] + c * rotation[2, 1]
        rz = a * rotation[0, 2] + b * rotation[1, 2] + c * rotation[2, 2]
        x, y, z = rx + centre[0], ry + centre[1], rz + centre[2]
        if not (0 <= x < nx - 1 and 0 <= y < ny - 1 and 0 <= z < nz - 1):
            continue
        i, j, k = int(x), int(y), int(z)
        x, y, z = x - i, y - j, z - k
        gx = gy = gz = 0.0
        for di in range(2):
            for dj in range(2):
                low, high = grid[i + di, j + dj, k], grid[i + di, j + dj, k + 1]
                value, wx, wy = low + z * (high - low), x if di else 1 - x, y if dj else 1 - y
                total += wx * wy * value
                gx += (2 * di - 1) * wy * value
                gy += (2 * dj - 1) * wx * value
                gz += wx * wy * (high - low)
        fx, fy, fz = fx + gx, fy + gy, fz + gz
        tx, ty, tz = tx + ry * gz - rz * gy, ty + rz * gx - rx * gz, tz + rx * gy - ry * gx
    return total, fx, fy, fz, tx, ty, tz
