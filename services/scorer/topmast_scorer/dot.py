"""DOT: whether density rises in the same direction in the map and in the blurred model."""

import numpy as np

from topmast_core.maps.density import DensityMap
from topmast_core.maps.shift_vectors import blur_atoms, shift_vectors
from topmast_core.structure.model import Model

SPACING = 2.0  # Å
MODEL_RESOLUTION = 5.0  # Å
MAP_THRESHOLD = 0.01  # where a Cα is at 1
MODEL_THRESHOLD = 0.015  # atoms per Å³, about a third of a protein's interior
MARGIN = 16  # Å around the model, beyond which the kernel does not reach


def dot_score(prepared: DensityMap, model: Model) -> float:
    """The mean dot product, from -1 to 1, over the voxels where both have density."""
    atoms = model.points
    low, high = prepared.to_voxels(np.array([atoms.min(0) - MARGIN, atoms.max(0) + MARGIN]))
    if (np.minimum(high, prepared.values.shape) - np.maximum(low, 0) < 8).any():
        return 0.0  # the model lies outside the map
    density = prepared.cropped(low, high).resampled(SPACING)
    blurred = blur_atoms(atoms, density, MODEL_RESOLUTION)
    both = (density.values > MAP_THRESHOLD) & (blurred.values > MODEL_THRESHOLD)
    products = (shift_vectors(density)[both] * shift_vectors(blurred)[both]).sum(axis=1)
    return float(products.sum() / max(len(products), 1))
