"""Refining a large assembly a few chains at a time, so that its memory stays bounded."""

from collections.abc import Callable

import numpy as np
from scipy.spatial import KDTree

from topmast_core.model import Model
from topmast_core.model_density import MARGIN, present_atoms
from topmast_core.stage import report_progress
from topmast_refiner.obstacles import Obstacles

LARGEST_BOX = 160.0**3  # Å³
REACH = 12.0  # Å from a Cα, within which an obstacle matters


def in_parts(
    model: Model, obstacles: Obstacles, refine: Callable[[np.ndarray, Obstacles], Model]
) -> Model:
    """Join what `refine` makes of each part's rows. To one part, the others are obstacles."""
    parts = _split(model, np.arange(len(model.codes)))
    atoms = [present_atoms(model.select("residues", rows)) for rows in parts]
    chains = []
    for index, rows in enumerate(parts):
        others = np.concatenate([obstacles.atoms, *atoms[:index], *atoms[index + 1 :]])
        distances = KDTree(model.cas[rows]).query(others, distance_upper_bound=REACH)[0]
        refined = refine(rows, Obstacles(atoms=others[np.isfinite(distances)]))
        atoms[index] = present_atoms(refined)
        chains += [refined.select("residues", refined.chain == c) for c in np.unique(refined.chain)]
        report_progress((index + 1) / len(parts))
    first, *rest = sorted(chains, key=lambda chain: chain.chain[0])
    return first.join("residues", *rest)


def _split(model: Model, rows: np.ndarray) -> list[np.ndarray]:
    """The rows, in groups of whole chains that each fit `LARGEST_BOX` or are a single chain."""
    extent = np.ptp(model.cas[rows], axis=0) + 2 * MARGIN
    _, labels, sizes = np.unique(model.chain[rows], return_inverse=True, return_counts=True)
    if extent.prod() <= LARGEST_BOX or len(sizes) == 1:
        return [rows]
    centres = np.bincount(labels, model.cas[rows, extent.argmax()]) / sizes
    first = np.isin(labels, np.argsort(centres, kind="stable")[: len(sizes) // 2])
    return _split(model, rows[first]) + _split(model, rows[~first])
