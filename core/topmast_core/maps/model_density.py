"""A model's own density, and how well a map agrees with it."""

from collections.abc import Iterator
from functools import partial

import gemmi
import numpy as np

from topmast_core.algorithms.grouping import groups
from topmast_core.chemistry.slots import slot_elements
from topmast_core.execution.threads import together
from topmast_core.maps.density import DensityMap
from topmast_core.maps.gaussians import add_gaussians
from topmast_core.maps.shells import ShellCorrelation, Shells
from topmast_core.structure.model import Model

B_PER_VARIANCE = 8 * np.pi**2
SHARPEST = 0.6  # voxels: narrower Gaussians alias, so all are blurred and then sharpened again
MASK_WIDTH = 2.0  # Å, of the Gaussians whose sum makes a soft mask
MASK_FULL = 0.012  # atoms per Å³ of that sum, a fifth of what is inside a protein
MARGIN = 8.0  # Å of map kept round a model
LARGEST_TILE = 200.0  # Å; a larger model is compared with its map a tile at a time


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
    table = slot_elements(model.polymer)
    centres, elements = grid.to_voxels(model.atoms[there]), table[model.codes][there]
    b_factors = np.clip(np.nan_to_num(model.b_factors[there]), 0, 1000).astype(float)
    blur = max(B_PER_VARIANCE * (SHARPEST * voxel) ** 2 - b_factors.min(initial=1000), 0)
    values = np.zeros_like(grid.values)
    for element in np.unique(table[table != ""]).tolist():
        own, factors = elements == element, gemmi.Element(element).c4322
        for a, b in zip(factors.a, factors.b, strict=True):
            sigmas = np.sqrt((b_factors[own] + b + blur) / B_PER_VARIANCE) / voxel
            add_gaussians(values, centres[own], np.full(len(sigmas), a / voxel**3), sigmas)
    shells = Shells(grid)
    passed = shells.radii <= 1 / max(resolution or 0, 2 * voxel)
    sharpening = np.exp(np.float32(blur / 4) * shells.radii**2) * passed
    return grid.replace(values=shells.invert(shells.transform(values) * sharpening))


def _tiles(density: DensityMap, model: Model) -> Iterator[tuple[DensityMap, np.ndarray, Model]]:
    """Boxes of the map, each with its own (atoms, 3) points and all the residues that reach it."""
    low, extent = model.anchors.min(axis=0), np.ptp(model.anchors, axis=0) + 1
    counts = np.ceil(extent / LARGEST_TILE).astype(int)
    tile_of = np.ravel_multi_index(((model.anchors - low) * counts // extent).astype(int).T, counts)
    for rows in filter(len, sorted(groups(tile_of), key=len, reverse=True)):
        points = model.select("residues", rows).points
        near = (model.anchors > points.min(0) - 2 * MARGIN) & (
            model.anchors < points.max(0) + 2 * MARGIN
        )
        yield _cubic(around(density, points)), points, model.select("residues", near.all(axis=1))


def _tile_powers(
    density: DensityMap, points: np.ndarray, model: Model
) -> tuple[np.ndarray, np.ndarray]:
    shells = Shells(density)

    def observe() -> tuple[np.ndarray, np.ndarray]:
        mask = soft_mask(points, density)
        return mask, shells.transform(density.values * mask)

    calculated, (mask, seen) = together(lambda: model_density(model, density), observe)
    return shells.frequencies, shells.powers(seen, shells.transform(calculated.values * mask))


def masked_powers(density: DensityMap, *models: Model) -> tuple[np.ndarray, np.ndarray]:
    """(shells,) frequencies in 1/Å, and the (3, shells) powers within a mask round the model.

    They are the map's, the one that map and model share, and the model's.
    """
    tiles = (tile for model in models for tile in _tiles(density, model))
    (frequencies, total), *others = (_tile_powers(*tile) for tile in tiles)
    for own, powers in others:
        total += [np.interp(frequencies, own, power) for power in powers]
    return frequencies, total


def map_model_fsc(density: DensityMap, *models: Model) -> ShellCorrelation:
    frequencies, powers = masked_powers(density, *models)
    return ShellCorrelation.of_powers(frequencies, *powers)


def estimate_resolution(density: DensityMap, model: Model) -> float:
    """Å: where the map-model FSC falls to 0.5, which for a good model is the map's resolution."""
    return map_model_fsc(density, model).crossing()


def map_model_correlation(density: DensityMap, model: Model, resolution: float) -> float:
    """Pearson's correlation, over the voxels near atoms, with the model at `resolution` Å."""
    seen, expected = [], []
    for box, points, residues in _tiles(density, model):
        calculated, mask = together(
            partial(model_density, residues, box, resolution), partial(soft_mask, points, box)
        )
        seen.append(box.values[mask > 0.9])
        expected.append(calculated.values[mask > 0.9])
    return correlation(np.concatenate(seen), np.concatenate(expected))


def correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Pearson's, and 0 if either array is empty or flat."""
    if not first.size:
        return 0.0
    first, second = first - first.mean(), second - second.mean()
    norm = np.sqrt(np.square(first).sum(dtype=float) * np.square(second).sum(dtype=float))
    return float((first * second).sum(dtype=float) / max(norm, 1e-30))
