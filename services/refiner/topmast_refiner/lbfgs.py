"""Limited-memory BFGS with a cap on each step.

SciPy's takes longer per iteration than our whole energy does, and cannot keep a first step from
throwing an atom out of its density.
"""

from collections.abc import Callable

import numpy as np

from topmast_core.execution.compiling import compiled_fast

MEMORY = 8
LONGEST_STEP = 0.4  # of any one variable
FIRST_CURVATURE = 2000.0  # about a bond's
MOST_CUTS = 5


class Descent:
    """Keeps what it has learnt of the curvature from one call of `run` to the next."""

    def __init__(self, size: int) -> None:
        self.steps, self.changes = np.zeros((2, MEMORY, size), np.float32)
        self.count = 0

    def run(
        self,
        energy: Callable[[np.ndarray], tuple[float, np.ndarray]],
        point: np.ndarray,
        iterations: int,
    ) -> np.ndarray:
        """A point downhill of `point`, by a function that gives a value and its gradient."""
        value, gradient = energy(point)
        for _ in range(iterations):
            step = _direction(gradient.ravel(), self.steps, self.changes, self.count)
            step = step.reshape(point.shape) * LONGEST_STEP / max(np.abs(step).max(), LONGEST_STEP)
            for _ in range(MOST_CUTS):
                new_value, new_gradient = energy(point + step)
                if new_value <= value:
                    break
                step *= 0.3
            else:
                self.count = 0
                break
            change = new_gradient - gradient
            if (step * change).sum() > 1e-8:
                slot, self.count = self.count % MEMORY, self.count + 1
                self.steps[slot], self.changes[slot] = step.ravel(), change.ravel()
            point, value, gradient = point + step, new_value, new_gradient
        return point


@compiled_fast
def _dot(first: np.ndarray, second: np.ndarray) -> np.float32:
    total = np.float32(0)  # not BLAS, whose sums depend on the number of threads
    for k in range(len(first)):
        total += first[k] * second[k]
    return total


@compiled_fast
def _direction(
    gradient: np.ndarray, steps: np.ndarray, changes: np.ndarray, count: int
) -> np.ndarray:
    """The two-loop recursion."""
    size, scale = len(gradient), np.float32(-1 / FIRST_CURVATURE)
    direction = np.empty(size, np.float32)
    for k in range(size):
        direction[k] = gradient[k]
    alphas, curvatures = np.empty(MEMORY, np.float32), np.empty(MEMORY, np.float32)
    for age in range(min(count, MEMORY)):
        step, change = steps[(count - 1 - age) % MEMORY], changes[(count - 1 - age) % MEMORY]
        curvatures[age] = _dot(step, change)
        alphas[age] = alpha = _dot(step, direction) / curvatures[age]
        for k in range(size):
            direction[k] -= alpha * change[k]
        if age == 0:
            scale = -curvatures[0] / _dot(change, change)
    for k in range(size):
        direction[k] *= scale
    for age in range(min(count, MEMORY) - 1, -1, -1):
        step, change = steps[(count - 1 - age) % MEMORY], changes[(count - 1 - age) % MEMORY]
        factor = alphas[age] + _dot(change, direction) / curvatures[age]
        for k in range(size):
            direction[k] -= factor * step[k]
    return direction
