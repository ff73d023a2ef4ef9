"""Telling where a map has anything in it, so that the rest can be skipped."""

import numpy as np
from scipy import ndimage

from topmast_core.errors import InputError
from topmast_core.files.source_file import SourceFile
from topmast_core.maps.blocks import block_shape, per_block
from topmast_core.maps.density import DensityMap
from topmast_core.maps.levelling import block_gains
from topmast_core.maps.levels import judge_levels
from topmast_core.maps.mrc import read_companion, read_map

STRONG_BLOCKS = 100  # what so many blocks reach is strong protein; fewer could be a hot spot
BULK_BLOCKS = 2.5  # the σ over which bulk is judged
FRINGE_BLOCKS = 6  # how far weak density may reach out from the bulk
MARGIN_BLOCKS = 2


def block_energy(density: DensityMap, gains: np.ndarray | float = 1.0) -> np.ndarray:
    """(x, y, z) in blocks: the smoothed mean square of what stands above the solvent's zero."""
    sums = per_block(density, np.add, lambda v: np.square(np.maximum(v, 0), dtype=float))
    return ndimage.gaussian_filter(np.square(gains) * sums / block_shape(density).prod(), 0.8)


def strong_level(energy: np.ndarray) -> float:
    filled = np.sort(energy[energy > 0])
    return filled[-min(STRONG_BLOCKS, len(filled) // 20 + 1)] if len(filled) else 0.0


def occupied_blocks(energy: np.ndarray) -> np.ndarray:
    """(x, y, z) in blocks: clearly above the noise, or strong enough that it does not matter."""
    strong = strong_level(energy)
    quartile, median = np.quantile(energy[energy >= 1e-4 * strong], (0.25, 0.5))
    above_noise = median + 5 * (median - quartile)
    if above_noise > 0.6 * strong:  # so most of the box is protein, and the median is no noise
        above_noise = 0.15 * strong
    least = max(0.04 * strong, min(above_noise, 1.6 * median))
    # Noise passes too, but only in specks, where protein comes in bulk or is unmistakably high.
    sure = (ndimage.gaussian_filter(energy, BULK_BLOCKS) >= least) | (energy >= 0.5 * strong)
    passed = energy >= least
    return ndimage.binary_dilation(sure & passed, iterations=FRINGE_BLOCKS, mask=passed)


def particle_blocks(density: DensityMap) -> np.ndarray:
    """(x, y, z) in blocks: those of a map that will be occupied once it is levelled."""
    levels = judge_levels(density)
    return occupied_blocks(block_energy(density, block_gains(levels) if levels else 1.0))


def solvent_level(values: np.ndarray) -> float:
    """The value of empty space: a mask's fill value if there is one, else the median."""
    sample = values.ravel()[:: max(values.size // 500_000, 1) | 1]
    levels, counts = np.unique(sample, return_counts=True)
    return float(levels[counts.argmax()] if counts.max() > 0.1 * sample.size else np.median(sample))


def load_map(
    file: SourceFile,
    masks: list[SourceFile] | None = None,
    other_halves: list[SourceFile] | None = None,
    *,
    voxel_size: float | None = None,
    flip: bool = False,
) -> DensityMap:
    """A file's map on its own voxels, with the solvent at zero and empty margins cut away.

    If the file is a half map, the other half is added to it.
    """
    density = read_map(file, voxel_size, flip=flip)
    values = density.values
    for half in other_halves or ():
        values = (values + read_companion(half, file, voxel_size, flip=flip).values) / 2
    values = values - solvent_level(values)
    for mask in masks or ():
        values *= _weights(read_companion(mask, file, voxel_size, flip=flip).values, mask.name)
        if values.max() <= 0:
            raise InputError(f"{mask.name} leaves nothing of {file.name}.")
    density = density.replace(values=values)
    blocks = np.argwhere(particle_blocks(density))
    low, high = blocks.min(0) - MARGIN_BLOCKS, blocks.max(0) + 1 + MARGIN_BLOCKS
    return density.cropped(low * block_shape(density), high * block_shape(density))


def _weights(mask: np.ndarray, name: str) -> np.ndarray:
    """From 0 to 1. Masks that were resampled ring a little, and byte masks go up to 255."""
    weights = mask / max(mask.max(), 1e-30)
    # A mask has a plateau, where a map that is given by mistake has a few peaks.
    if weights.min() < -0.25 or np.count_nonzero(weights > 0.75) < 0.1 * (weights > 0.25).sum():
        raise InputError(f"{name} is not a mask: it should be 1 inside and fall to 0 outside.")
    return weights.clip(0, 1)
