"""VESPER's view of a map: at each voxel, the direction of its mean-shift step."""

import numpy as np
from scipy import ndimage

from topmast_core.algorithms.geometry import unit
from topmast_core.maps.density import DensityMap
from topmast_core.maps.gaussians import add_gaussians

BANDWIDTH = 8.0  # Å: τ of the kernel exp(-1.5 (d/τ)²)
SIGMA_PER_RESOLUTION = 1 / (np.pi * np.sqrt(2))  # of an atom's Gaussian, as in EMAN2 and ChimeraX


def blur_atoms(atoms: np.ndarray, grid: DensityMap, resolution: float) -> DensityMap:
    """(n, 3) atoms as density at `resolution` Å, in atoms per Å³, on another map's cubic voxels."""
    values, voxel = np.zeros_like(grid.values), grid.voxel_size[0]
    each = np.ones(len(atoms))
    sigma = SIGMA_PER_RESOLUTION * resolution / voxel
    add_gaussians(values, grid.to_voxels(atoms), each / voxel**3, each * sigma)
    return grid.replace(values=values)


def shift_vectors(density: DensityMap, bandwidth: float = BANDWIDTH) -> np.ndarray:
    """(x, y, z, 3) unit vectors. A mean-shift step points up the kernel-smoothed density."""
    sigma = bandwidth / np.sqrt(3) / density.voxel_size
    smooth = ndimage.gaussian_filter(np.maximum(density.values, 0), sigma, mode="constant")
    return unit(np.stack(np.gradient(smooth), axis=-1))
