"""Undoing a jump in scale along a plane, where two maps were cut and joined.

The cut is a face of the hull round the bright density. Unlike the hull's other faces, it has
density that carries on beyond it, only fainter by one factor from one voxel to the next.
"""

import numpy as np
from scipy.spatial import ConvexHull

from topmast_core.maps.density import DensityMap
from topmast_core.maps.levels import FAINTEST

BRIGHT = 0.6  # of the usual peak
LEAST_JUMP = 2.0  # between the layers of voxels on either side of a seam
MOST_DRIFT = 1.4  # between each of those and the next one on its own side
HIGHEST = 2.0  # of the usual peak; a voxel that would end above it lies on the bright side
# The middles of those four layers, in voxels from the face. A slanting seam may lie a little
# beyond its last bright voxel, so there is a gap between the sides.
LAYERS = (-1.49, -0.49, 0.8, 1.8)
MOST_VOTERS = 2000  # bright voxels that choose the face


def without_seam(density: DensityMap, usual: float) -> DensityMap | None:
    """The map with its faint side scaled to match, if it has one. `usual` is a peak's height."""
    values = density.values
    bright = np.transpose(np.unravel_index(np.flatnonzero(values > BRIGHT * usual), values.shape))
    if len(bright) <= values.ndim:  # too few for a hull
        return None
    *normal, offset = _steepest_face(values, bright).astype(np.float32)
    x, y, z = np.ix_(*(np.arange(side, dtype=np.float32) for side in values.shape))
    heights = normal[0] * x + normal[1] * y + (normal[2] * z + offset)
    near = np.abs(heights) < LAYERS[-1] + 0.5
    behind, face, beyond, further = np.abs(values[near]) @ (
        np.abs(heights[near][:, None] - LAYERS) < 0.5
    )
    if not LEAST_JUMP * beyond < face < beyond / FAINTEST:
        return None
    if any(max(pair) > MOST_DRIFT * min(pair) for pair in ((behind, face), (beyond, further))):
        return None
    scaled = values * (face / beyond)
    faint = (heights > LAYERS[1] + 0.5) & (np.abs(scaled) < HIGHEST * usual)
    return density.replace(values=np.where(faint, scaled, values))


def _steepest_face(values: np.ndarray, voxels: np.ndarray) -> np.ndarray:
    """(4,) normal and offset: that face of (n, 3) voxels' hull at which most density ends abruptly.

    The normal points outwards, and its largest component is 1, so that heights are in voxels.
    """
    planes = ConvexHull(voxels, qhull_options="QJ").equations  # joggled, in case it is flat
    planes /= np.abs(planes[:, :3]).max(axis=1, keepdims=True)
    voters = voxels[:: len(voxels) // MOST_VOTERS + 1]
    rows, faces = np.nonzero(voters @ planes[:, :3].T + planes[:, 3] > -1 + 0.01)
    inside = voters[rows]
    outside = (inside + np.rint(planes[faces, :3]).astype(int)).clip(0, np.array(values.shape) - 1)
    drops = values[tuple(inside.T)] - LEAST_JUMP * np.abs(values[tuple(outside.T)])
    return planes[np.bincount(faces, drops, minlength=len(planes)).argmax()]
