"""A model's own density, and how well a map agrees with it."""

import gemmi
import numpy as np

from topmast_core.density import DensityMap
from topmast_core.model import Model
from topmast_core.shells import ShellCorrelation, Shells
from topmast_core.splat import add_gaussians
from topmast_core.stereochemistry import ELEMENTS
from topmast_core.threads import together

B_PER_VARIANCE = 8 * np.pi**2
SHARPEST = 0.6  # voxels: narrower Gaussians alias, so all are blurred and then sharpened again
MASK_WIDTH = 2.0  # Å, of the Gaussians whose sum makes a soft mask
MASK_FULL = 0.012  # atoms per Å³ of that sum, a fifth of what is inside a protein
MARGIN = 8.0  # Å of map kept round a model


def around(density: DensityMap, points: np.ndarray) -> DensityMap:
    """The part of a map that holds (n, 3) points, and at least two voxels each way."""
    low = np.minimum(density.to_voxels(points.min(0) - MARGIN), np.array(density.values.shape) - 2)
    return density.cropped(low, np.maximum(density.to_voxels(points.max(0) + MARGIN) + 1, 2))


def _cubic(density: DensityMap) -> DensityMap:
    voxel = density.voxel_size
    return density if np.allclose(voxel, voxel[0], rtol=1e-3) else density.resampled(voxel.min())


def soft_mask(points: np.ndarray, grid: DensityMap) -> np.ndarray:
    """(x, y, z) on cubic voxels: 1 within about 2.5 Å of (n, 3) atoms, falling to 0 by 6 Å."""
    mask, voxel, each = np.zeros_like(grid.values), grid.voxel_size[0], np.ones(len(points))
    add_gaussians(mask, grid.to_voxels(points), each / voxel**3, each * MASK_WIDTH / voxel)
    return np.tanh(mask / np.float32(MASK_FULL))


def model_density(model: Model, grid: DensityMap, resolution: float | None = None) -> DensityMap:
    """A model's potential, from electron scattering factors and its B factors.

    It is laid on a map's voxels, made cubic if they are not, and cut off at `resolution` Å.
    """
    grid = _cubic(grid)
    there, voxel = model.present, grid.voxel_size[0]
    centres, elements = grid.to_voxels(model.atoms[there]), ELEMENTS[model.codes][there]
    b_factors = np.clip(np.nan_to_num(model.b_factors[there]), 0, 1000).astype(float)
    blur = max(B_PER_VARIANCE * (SHARPEST * voxel) ** 2 - b_factors.min(initial=1000), 0)
    values = np.zeros_like(grid.values)
    for element in "CNOS":
        own, factors = elements == element, gemmi.Element(element).c4322
        for a, b in zip(factors.a, factors.b, strict=True):
            sigmas = np.sqrt((b_factors[own] + b + blur) / B_PER_VARIANCE) / voxel
            add_gaussians(values, centres[own], np.full(len(sigmas), a / voxel**3), sigmas)
    shells = Shells(grid)
    passed = shells.radii <= 1 / max(resolution or 0, 2 * voxel)
    sharpening = np.exp(np.float32(blur / 4) * shells.radii**2) * passed
    return grid.replace(values=shells.invert(shells.transform(values) * sharpening))


def masked_transforms(density: DensityMap, model: Model) -> tuple[Shells, np.ndarray, np.ndarray]:
    """The Fourier coefficients of the map and of the model, within a soft mask round the model."""
    points = model.points
    density = _cubic(around(density, points))
    shells = Shells(density)

    def observe() -> tuple[np.ndarray, np.ndarray]:
        mask = soft_mask(points, density)
        return mask, shells.transform(density.values * mask)

    calculated, (mask, observed) = together(lambda: model_density(model, density), observe)
    return shells, observed, shells.transform(calculated.values * mask)


def map_model_fsc(density: DensityMap, model: Model) -> ShellCorrelation:
    shells, observed, calculated = masked_transforms(density, model)
    return shells.correlation(observed, calculated)


def estimate_resolution(density: DensityMap, model: Model) -> float:
    """Å: where the map-model FSC falls to 0.5, which for a good model is the map's resolution."""
    return map_model_fsc(density, model).crossing()


def map_model_correlation(density: DensityMap, model: Model, resolution: float) -> float:
    """Pearson's correlation, over the voxels near atoms, with the model at `resolution` Å."""
    points = model.points
    density = _cubic(around(density, points))
    near = soft_mask(points, density) > 0.9
    return correlation(density.values[near], model_density(model, density, resolution).values[near])


def correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Pearson's, and 0 if either array is empty or flat."""
    if not first.size:
        return 0.0
    first, second = first - first.mean(), second - second.mean()
    norm = np.sqrt(np.square(first).sum(dtype=float) * np.square(second).sum(dtype=float))
    return float((first * second).sum(dtype=float) / max(norm, 1e-30))
