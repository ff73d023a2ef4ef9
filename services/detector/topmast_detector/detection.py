"""Step 1: the grid network's view of the whole map."""

import numpy as np
from scipy import special

from topmast_core.maps.density import DensityMap
from topmast_core.tracing.readings import Detection
from topmast_detector.outputs import CELL, GRID, TRACING_CHANNELS, VOXELS_PER_CELL
from topmast_detector.tiles import scan

LEAST_PROBABILITY = 0.02  # of a Cα; voxels under it are not kept
LEAST_CELL_PROBABILITY = 0.003  # cells with no voxel over it hold no backbone either
LEAST_BACKBONE_PROBABILITY = 0.05
NUCLEIC_PROBABILITY = 0.93  # from which no protein is built in a cell
_WITHIN_CELL = np.indices((CELL,) * 3).reshape(3, -1).T


def detect(prepared: DensityMap) -> Detection:
    """Where Cα and backbone are likely, with the frame of the residue at each likely Cα."""
    found = scan(prepared, TRACING_CHANNELS, _sparse)
    arrays = {name: np.concatenate([tile[name] for tile in found]) for name in found[0]}
    arrays["ca_landmarks"] += prepared.origin
    return Detection(origin=prepared.origin, **arrays)


def _sparse(corner: np.ndarray, cells: np.ndarray) -> dict[str, np.ndarray]:
    nucleic = np.argwhere(cells[..., GRID["nucleic"].start] > special.logit(NUCLEIC_PROBABILITY))
    live = np.nonzero(cells[..., GRID["ca"]].max(-1) > special.logit(LEAST_CELL_PROBABILITY))
    first_voxels, cells = corner + CELL * np.stack(live, axis=1), cells[live]
    voxels = first_voxels[:, None] + _WITHIN_CELL
    landmarks = cells[:, GRID["landmarks"]].reshape(-1, 5, 3) + voxels.mean(1, keepdims=True)
    ca = special.expit(cells[:, GRID["ca"]])
    classes = cells[:, GRID["atom_class"]].reshape(-1, VOXELS_PER_CELL, 7)
    backbone = special.softmax(classes, axis=-1)[..., :3].sum(-1)
    is_ca, is_backbone = ca > LEAST_PROBABILITY, backbone > LEAST_BACKBONE_PROBABILITY
    return {
        "ca_voxels": voxels[is_ca],
        "ca_probability": ca[is_ca],
        "ca_landmarks": landmarks[np.nonzero(is_ca)[0]],
        "backbone_voxels": voxels[is_backbone],
        "backbone_probability": backbone[is_backbone],
        "nucleic_cells": corner + CELL * nucleic + (CELL - 1) / 2,
    }
