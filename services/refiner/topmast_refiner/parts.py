"""Refining a large assembly a few chains at a time, so that its memory stays bounded."""

from collections.abc import Callable
from dataclasses import replace
from itertools import count

import numpy as np
from scipy.spatial import KDTree

from topmast_core.execution.threads import map_in_threads
from topmast_core.maps.model_density import MARGIN
from topmast_core.stage import report_progress
from topmast_core.structure.model import Model
from topmast_refiner.constraints import Constraints

LARGEST_BOX = 160.0**3  # Å³
MOST_AT_ONCE = 4  # parts
REACH = 12.0  # Å from a Cα, within which a fixed atom matters
TOUCH = 15.0  # Å between Cα whose side chains could meet


def in_parts(
    model: Model, constraints: Constraints, refine: Callable[[np.ndarray, Constraints], Model]
) -> Model:
    """Join what `refine` makes of each part's rows. To one part, the others are fixed atoms."""
    parts = _split(model, np.arange(len(model.codes)))
    atoms = [model.select("residues", rows).points for rows in parts]
    trees, finished = [KDTree(model.anchors[rows]) for rows in parts], count(1)
    near = [
        {n for n, other in enumerate(trees) if own.count_neighbors(other, TOUCH)} - {index}
        for index, own in enumerate(trees)
    ]

    def refine_part(index: int) -> Model:
        others = np.concatenate(
            [constraints.points, *(atoms[other] for other in sorted(near[index]))]
        )
        distances = trees[index].query(others, distance_upper_bound=REACH)[0]
        refined = refine(parts[index], replace(constraints, points=others[np.isfinite(distances)]))
        report_progress(next(finished) / len(parts))
        return refined

    chains = []
    for wave in _waves(near):
        for index, part in zip(wave, map_in_threads(refine_part, wave), strict=True):
            atoms[index] = part.points
            chains += [part.select("residues", part.chain == c) for c in np.unique(part.chain)]
    first, *rest = sorted(chains, key=lambda chain: chain.chain[0])
    return first.join("residues", *rest)


def _waves(near: list[set[int]]) -> list[list[int]]:
    """Groups of parts that do not touch, and so can be refined at the same time."""
    waves: list[list[int]] = []
    for index, others in enumerate(near):
        for wave in waves:
            if len(wave) < MOST_AT_ONCE and others.isdisjoint(wave):
                wave.append(index)
                break
        else:
            waves.append([index])
    return waves


def _split(model: Model, rows: np.ndarray) -> list[np.ndarray]:
    """The rows, in groups of whole chains that each fit `LARGEST_BOX` or are a single chain."""
    extent = np.ptp(model.anchors[rows], axis=0) + 2 * MARGIN
    _, labels, sizes = np.unique(model.chain[rows], return_inverse=True, return_counts=True)
    if extent.prod() <= LARGEST_BOX or len(sizes) == 1:
        return [rows]
    centres = np.bincount(labels, model.anchors[rows, extent.argmax()]) / sizes
    first = np.isin(labels, np.argsort(centres, kind="stable")[: len(sizes) // 2])
    return _split(model, rows[first]) + _split(model, rows[~first])
