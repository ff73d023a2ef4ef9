"""Brings a map to what the networks were trained on: 1 Å voxels, and about 1 at a Cα."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage, special

from topmast_core.errors import NothingBuiltError
from topmast_core.maps.blocks import block_shape
from topmast_core.maps.density import DensityMap
from topmast_core.maps.levelling import levelled
from topmast_core.stage import give_notice
from topmast_detector.networks import networks
from topmast_detector.outputs import GRID
from topmast_detector.solvent import block_energy, strong_level
from topmast_detector.tiles import cells_to_voxels, cut_tile

BORDER = 4  # Å of empty space that is added all round
SAMPLE_SIDE = 48  # Å, of the cube in which the scale is judged
PROTEIN_ENERGY = 0.2  # the `block_energy` of strong protein whose Cα are at 1


def prepare(density: DensityMap) -> DensityMap:
    """Step 1, first half: level, resample and scale."""
    density = levelled(density).resampled(1.0)
    energy = block_energy(density)
    if not energy.any():
        raise NothingBuiltError("The map has no density above its solvent; is it inverted?")
    values = np.pad(density.values, BORDER)
    values *= np.sqrt(PROTEIN_ENERGY / strong_level(energy))

    prepared = density.replace(values=values, origin=density.origin - BORDER)
    corner = next(fullest_corners(prepared, 1))
    level = _level_at_ca(cut_tile(values, corner, corner + SAMPLE_SIDE))
    # Only now that they have run is it known whether a GPU works.
    give_notice(f"The networks run on {networks().description}, weights {networks().version}.")
    return prepared.replace(values=values / level)


def fullest_corners(density: DensityMap, most: int) -> Iterator[np.ndarray]:
    """The (3,) first voxels of separate sample cubes of a 1 Å map, the fullest first."""
    fullness = ndimage.gaussian_filter(np.sqrt(block_energy(density)), 3, mode="constant")
    block, least = block_shape(density), 0.3 * fullness.max()
    for _ in range(most):
        centre = np.array(np.unravel_index(fullness.argmax(), fullness.shape))
        if fullness[tuple(centre)] < least:
            return
        yield centre * block + (block - SAMPLE_SIDE) // 2
        reach = 2 * SAMPLE_SIDE // 3 // block
        fullness[tuple(map(slice, np.maximum(centre - reach, 0), centre + reach + 1))] = 0


def _level_at_ca(sample: np.ndarray) -> float:
    """The mean density where the grid network is surest of a Cα."""
    logits = cells_to_voxels(networks().grid(sample, GRID["ca"].stop))[..., 0]
    weights = special.expit(logits) ** 3
    return float(np.clip((weights * sample).sum() / weights.sum(), 0.4, 2.5))
