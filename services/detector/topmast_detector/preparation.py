"""Brings a map to what the networks were trained on: 1 Å voxels, and about 1 at a Cα."""

import numpy as np
from scipy import ndimage, special

from topmast_core.density import DensityMap
from topmast_core.errors import NothingBuiltError
from topmast_core.stage import give_notice
from topmast_detector.networks import networks
from topmast_detector.outputs import GRID
from topmast_detector.solvent import block_energy, block_shape, strong_level
from topmast_detector.tiles import cells_to_voxels, cut_tile

BORDER = 4  # Å of empty space that is added all round
SAMPLE_SIDE = 48  # Å, of the cube in which the scale is judged
PROTEIN_ENERGY = 0.2  # the `block_energy` of strong protein whose Cα are at 1


def prepare(density: DensityMap) -> DensityMap:
    """Step 1, first half: resample and scale."""
    give_notice(f"The networks run on {networks().description}, weights {networks().version}.")
    density = density.resampled(1.0)
    energy = block_energy(density)
    if not energy.any():
        raise NothingBuiltError("The map has no density above its solvent; is it inverted?")
    values = np.pad(density.values, BORDER)
    values *= np.sqrt(PROTEIN_ENERGY / strong_level(energy))

    fullness = ndimage.gaussian_filter(np.sqrt(energy), 3, mode="constant")
    fullest = (np.array(np.unravel_index(fullness.argmax(), energy.shape)) + 0.5) * block_shape(
        density
    )
    corner = fullest.astype(int) + BORDER - SAMPLE_SIDE // 2
    values /= _level_at_ca(cut_tile(values, corner, corner + SAMPLE_SIDE))
    return density.replace(values=values, origin=density.origin - BORDER)


def _level_at_ca(sample: np.ndarray) -> float:
    """The mean density where the grid network is surest of a Cα."""
    logits = cells_to_voxels(networks().grid(sample, GRID["ca"].stop))[..., 0]
    weights = special.expit(logits) ** 3
    return float(np.clip((weights * sample).sum() / weights.sum(), 0.4, 2.5))
