"""Checking a map's voxel size against the geometry of the chain that was traced in it.

The detector pulls each residue towards ideal geometry, so a short distance shows only part of a
scale error. Two turns of an α-helix show nearly all of it, and hardly vary between proteins.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from topmast_core.density import DensityMap
from topmast_core.model import Model
from topmast_core.stage import give_notice
from topmast_core.survey import VoxelCheck

# As detected on maps of the right scale: the length in Å, and the share of a scale error it shows.
TWO_TURNS, TWO_TURNS_RESPONSE = 10.6, 0.9  # from Cα i to i + 7
STEP, STEP_RESPONSE = 3.77, 0.6  # from Cα i to i + 1
HELIX_TURN = (4.5, 5.9)  # Å from Cα i to i + 3
LEAST_SPANS = 30
HELIX_TOLERANCE, STEP_TOLERANCE = 0.013, 0.025  # scale errors that each can tell from none
HELIX_SCATTER = 0.11  # over the root of the spans: a few helices can be long or short by chance


def check_voxel_size(density: DensityMap, backbone: Model) -> VoxelCheck:
    """`backbone` must be as traced: refinement would hide the error."""
    used = round(float(density.voxel_size.mean()), 4)
    error = _scale_error(backbone.select("residues", ~backbone.predicted))
    if not error:
        return VoxelCheck(used=used, suggested=None)
    suggested = round(used / (1 + error), 3)
    give_notice(
        f"The chain comes out {abs(error):.1%} too {'large' if error > 0 else 'small'}, so the "
        f"voxel size of {used:g} Å is probably wrong: try --voxel-size {suggested}."
    )
    return VoxelCheck(used=used, suggested=suggested)


def _scale_error(model: Model) -> float:
    """How much too large the model is, or 0 if that cannot be told from chance."""
    if len(model.codes) < LEAST_SPANS:
        return 0.0
    windows = sliding_window_view(model.cas, (10, 3))[:, 0]
    windows = windows[sliding_window_view(model.consecutive, 9).all(axis=1)]
    turns = np.linalg.norm(windows[:, 3:] - windows[:, :-3], axis=-1)
    helices = windows[((turns > HELIX_TURN[0]) & (turns < HELIX_TURN[1])).all(axis=1)]
    if len(helices) >= LEAST_SPANS:
        spans = np.linalg.norm(helices[:, 8] - helices[:, 1], axis=-1)
        error = (np.median(spans) / TWO_TURNS - 1) / TWO_TURNS_RESPONSE
        tolerance = max(HELIX_TOLERANCE, HELIX_SCATTER / np.sqrt(len(spans)))
    else:
        steps = np.linalg.norm(windows[:, 5] - windows[:, 4], axis=-1)
        steps = steps[np.abs(steps - STEP) < 0.7]
        if len(steps) < 3 * LEAST_SPANS:
            return 0.0
        error, tolerance = (steps.mean() / STEP - 1) / STEP_RESPONSE, STEP_TOLERANCE
    return float(error) if abs(error) > tolerance else 0.0
