"""Where a map can be read at all.

The networks find likely frames in noise and detergent too, but only scattered ones. Protein gives
several precise ones close together, even where it is too poor for more than its fold to be built.
"""

import numpy as np
from scipy.spatial import KDTree

from topmast_core.tracing.readings import Readings

PRECISE_ERROR = {"protein": 0.5, "nucleic acid": 1.0}  # Å expected of a frame's landmarks
PRECISE_RIGHT = 1.0  # its log odds
CLUSTER_SIZE, CLUSTER_RADIUS = 5, 15.0  # precise frames, and Å
REACH = 50.0  # Å from a cluster; a weak domain is built along with the clear one that holds it


def legible(points: np.ndarray, distinct: Readings) -> np.ndarray:
    """(n,) which of (n, 3) points in Å are worth a search, given a first reading of the map."""
    precise = distinct.errors.mean(axis=1) < PRECISE_ERROR[distinct.polymer_name]
    precise &= distinct.right > PRECISE_RIGHT
    anchors = distinct.anchors[precise]
    company = KDTree(anchors).query_ball_point(anchors, CLUSTER_RADIUS, return_length=True)
    return KDTree(anchors[company >= CLUSTER_SIZE]).query(points)[0] < REACH
