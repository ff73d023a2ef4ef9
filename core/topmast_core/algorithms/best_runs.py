"""Picking out the stretches of a path that pay for themselves."""

import numpy as np

from topmast_core.execution.compiling import compiled


@compiled
def best_rows(starts: np.ndarray, scores: np.ndarray, links: np.ndarray, cost: float) -> np.ndarray:
    """(rows,) those that give the best total when each unbroken run of them has a `cost`.

    `links` score the bond to the row before, and a run cannot cross one of the `starts`.
    """
    count = len(scores)
    inside, best = np.full(count + 1, -np.inf), np.zeros(count + 1)
    begins = starts.copy()
    for row in range(count):
        carried = -np.inf if starts[row] else inside[row] + links[row]
        begins[row] = best[row] - cost > carried
        inside[row + 1] = scores[row] + max(best[row] - cost, carried)
        best[row + 1] = max(best[row], inside[row + 1])
    kept = np.zeros(count, np.bool_)
    within = False
    for row in range(count - 1, -1, -1):
        kept[row] = within or inside[row + 1] > best[row]
        within = kept[row] and not begins[row]
    return kept
