"""The inner loops of walking and bidding, compiled."""

import numpy as np

from topmast_core.execution.compiling import compiled, compiled_fast

_START = 255  # in place of a predecessor's rank


@compiled_fast
def best_paths(
    scores: np.ndarray,
    bounds: np.ndarray,
    first: np.ndarray,
    link_scores: np.ndarray,
    codes: np.ndarray,
    is_open: np.ndarray,
    least: float,
    break_cost: float,
) -> list[tuple[float, int, np.ndarray, np.ndarray]]:
    """Local alignments of a sequence to the graph: score, first position, nodes, gain by node.

    `scores` is (codes, nodes), and the next three are `graph.Links`.
    """
    count = scores.shape[1]
    back = np.empty((len(codes), count), np.uint8)
    total, peak = np.zeros((2, count), np.float32), np.zeros((2, count), np.float32)
    best, best_position = np.zeros(count, np.float32), np.zeros(count, np.int64)
    for position in range(len(codes)):
        before, now = total[position % 2], total[1 - position % 2]
        peak_before, peak_now = peak[position % 2], peak[1 - position % 2]
        if not is_open[position]:
            if is_open[max(position - 2, 0) : position].any():
                now[:] = 0
            continue
        gain, came_by = scores[codes[position]], back[position]
        for node in range(count):
            carried, chosen = np.float32(0), np.uint64(0)
            for link in range(np.uint64(bounds[node]), np.uint64(bounds[node + 1])):
                offer = before[first[link]] + link_scores[link]
                chosen = np.uint64(link) if offer > carried else chosen
                carried = max(offer, carried)
            value = carried + gain[node]
            highest = max(peak_before[first[chosen]] if carried > 0 else value, value)
            came_by[node] = chosen - np.uint64(bounds[node]) if carried > 0 else _START
            # A stretch that costs more than a break is no bridge, however much lies behind it.
            now[node] = value if value > highest - break_cost else 0
            peak_now[node] = highest
            if value > best[node] and value >= highest:
                best[node], best_position[node] = value, position

    paths = []
    seen = np.zeros(count, np.bool_)
    path, gains = np.empty(len(codes), np.int64), np.empty(len(codes), np.float32)
    for end in np.argsort(-best, kind="mergesort"):
        if best[end] < least:
            break
        node, position = int(end), best_position[end]
        while not seen[node]:  # what lies further back belongs to a better path
            path[position], gains[position] = node, scores[codes[position], node]
            position -= 1
            if back[position + 1, node] == _START:
                break
            taken = bounds[node] + back[position + 1, node]
            gains[position + 1] += link_scores[taken]
            node = np.int64(first[taken]).item()
        own = slice(position + 1, best_position[end] + 1)
        score = gains[own].sum()
        if score >= least:
            seen[path[own]] = True
            paths.append((score, position + 1, path[own].copy(), gains[own].copy()))
    return paths


@compiled_fast
def best_cover(
    scores: np.ndarray,
    bounds: np.ndarray,
    first: np.ndarray,
    link_scores: np.ndarray,
    codes: np.ndarray,
    break_cost: float,
) -> tuple[float, np.ndarray, np.ndarray]:
    """The best set of paths that use no position twice, given what `best_paths` is given.

    Returns its score, net of breaks, each position's node or -1, and where paths start.
    """
    count = scores.shape[1]
    back = np.empty((len(codes), count), np.uint8)
    total = np.full((2, count), -break_cost, np.float32)
    best, ends = np.float32(0), np.full(len(codes), -1)
    for position in range(len(codes)):
        before, now = total[position % 2], total[1 - position % 2]
        gain, came_by = scores[codes[position]], back[position]
        afresh, highest = np.float32(best - break_cost), best
        for node in range(count):
            carried, chosen = afresh, np.uint64(0)
            for link in range(np.uint64(bounds[node]), np.uint64(bounds[node + 1])):
                offer = before[first[link]] + link_scores[link]
                chosen = np.uint64(link) if offer > carried else chosen
                carried = max(offer, carried)
            came_by[node] = chosen - np.uint64(bounds[node]) if carried > afresh else _START
            now[node] = carried + gain[node]
            highest = max(highest, now[node])
        if highest > best:
            best, ends[position] = highest, np.argmax(now)

    taken, starts, at = np.full(len(codes), -1), np.zeros(len(codes), np.bool_), -1
    for position in range(len(codes) - 1, -1, -1):
        taken[position] = at = ends[position] if at < 0 else at
        if at >= 0:
            starts[position] = back[position, at] == _START
            at = -1 if starts[position] else np.int64(first[bounds[at] + back[position, at]]).item()
    return float(best), taken, starts


@compiled
def best_stretch(
    path: np.ndarray, gains: np.ndarray, usable: np.ndarray, bounds: np.ndarray, rivals: np.ndarray
) -> tuple[int, int, float]:
    """Start, stop and score of a path's best run that is usable and never meets itself."""
    last_near = np.full(len(bounds), -1)
    running = np.concatenate((np.zeros(1), np.cumsum(gains)))
    best, earliest, start = (0, 0, 0.0), 0, 0
    for step, node in enumerate(path):
        earliest = max(earliest, last_near[node] + 1 if usable[step] else step + 1)
        for rival in rivals[bounds[node] : bounds[node + 1]]:
            last_near[rival] = step
        if earliest > step:
            continue
        if start < earliest:
            start = earliest + int(np.argmin(running[earliest : step + 1]))
        elif running[step] < running[start]:
            start = step
        if running[step + 1] - running[start] > best[2]:
            best = (start, step + 1, running[step + 1] - running[start])
    return best
