"""Step 2, first half: local dense points of the anchors' probability."""

import numpy as np

from topmast_core.algorithms.geometry import unit
from topmast_core.algorithms.mean_shift import mean_shift, merge_points
from topmast_core.chemistry.polymer import FRAME
from topmast_core.tracing.readings import Detection, Frames

KERNEL_SIGMA = 1 / np.sqrt(3)  # Å: the released program's exp(-1.5 d²)
SHIFT_STEPS = 4  # few, so that a smeared ridge keeps several points along it
SAME_POINT = 0.5  # Å; thinning to this first spares the merge most of its pairs
MERGE_RADIUS = 1.6  # Å
LEAST_PROBABILITY = 0.05
BOND = 1.5  # Å from an anchor to either frame atom, near enough


def dense_points(detection: Detection) -> Frames:
    """A frame at each dense point, turned as the grid network saw the residue there."""
    voxels, probability = detection.ca_voxels, detection.ca_probability
    grid = np.zeros(voxels.max(0, initial=0) + 1, np.float32)  # untouched pages cost nothing
    grid[tuple(voxels.T)] = probability
    starts = np.flatnonzero(probability > LEAST_PROBABILITY)
    points, heights = mean_shift(grid, voxels[starts].astype(float), KERNEL_SIGMA, SHIFT_STEPS)
    # Of the voxels that reach one point, the likeliest knows its frame best.
    merit = heights + probability[starts]
    order = np.argsort(-merit, kind="stable")
    cells = np.rint(points[order] / SAME_POINT).astype(int)
    places = np.ravel_multi_index(cells.T, cells.max(0, initial=0) + 1)
    best = np.sort(order[np.unique(places, return_index=True)[1]])
    kept = best[np.unique(merge_points(points[best], merit[best], MERGE_RADIUS))]
    backbones = detection.ca_landmarks[starts[kept], FRAME]
    directions = unit(backbones - backbones[:, 1:2])
    backbones = detection.origin + points[kept, None] + BOND * directions
    return Frames(backbones=backbones, polymer_name=detection.polymer_name)
