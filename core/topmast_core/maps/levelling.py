"""Evening out a map: weak molecules are turned up, and what outshines all protein is turned down.

The rest stays as it is. The gain can jump from one voxel to the next, as a composite map does.
"""

import numpy as np
from scipy import ndimage

from topmast_core.maps.blocks import block_shape, on_voxels
from topmast_core.maps.density import DensityMap
from topmast_core.maps.levels import NEARBY, Levels, judge_levels
from topmast_core.maps.seams import without_seam

# Of the usual level: density under the first is turned up fully, and over the second not at all.
WEAK, EVEN = 0.3, 0.55
ENVELOPE_WIDTH = 11.0  # Å; wider than the gaps between chains
SLACK = 1.3  # by which peaks may exceed their level, so that the gain does not follow each one
GLARE_WIDTH, GLARE_BLOCKS = 4.0, 5  # Å and blocks round a hot spot that are dimmed with it
DIMMING = 3.0  # a hot spot ends so many times lower than the usual peak


def levelled(density: DensityMap) -> DensityMap:
    """`density` has its solvent at zero, and its own voxels: resampling makes a step ring."""
    levels = judge_levels(density)
    if levels and levels.weakest.min() < EVEN and (joined := without_seam(density, levels.usual)):
        density, levels = joined, judge_levels(joined)
    return _with_local_gain(density, levels) if levels else density


def _with_local_gain(density: DensityMap, levels: Levels) -> DensityMap:
    glare = ndimage.maximum_filter(levels.hot, GLARE_BLOCKS)
    uneven = np.argwhere(glare | (levels.weakest < EVEN))
    if not len(uneven):
        return density
    low, high = np.maximum(uneven.min(0) - NEARBY, 0), uneven.max(0) + 1 + NEARBY
    blocks, block = tuple(map(slice, low, high)), block_shape(density)
    part = density.cropped(low * block, high * block)

    values = density.values.copy()
    changed = values[tuple(map(slice, low * block, high * block))]
    # Closing bridges the gaps between strong chains, and ends exactly where they do.
    envelope = ndimage.grey_closing(np.abs(changed), _voxels(ENVELOPE_WIDTH, part))
    if glare.any():  # after the envelope, or weak neighbours would have it turned up again
        above = ndimage.maximum_filter(changed, _voxels(GLARE_WIDTH, part)) / levels.usual - 1
        changed /= 1 + DIMMING * on_voxels(glare[blocks], part) * np.maximum(above, 0)
    weakest = np.exp(on_voxels(np.log(levels.weakest[blocks]), part))
    changed *= _gain(np.maximum(weakest, envelope / (SLACK * levels.usual)))
    return density.replace(values=values)


def block_gains(levels: Levels) -> np.ndarray:
    """(x, y, z) in blocks: roughly what `levelled` multiplies by, at a small part of its cost."""
    gains = _gain(np.maximum(levels.weakest, levels.highest / SLACK))
    glare = ndimage.maximum_filter(levels.hot, GLARE_BLOCKS)
    return gains / (1 + DIMMING * glare * np.maximum(levels.highest - 1, 0))


def _gain(level: np.ndarray) -> np.ndarray:
    return level ** np.clip((level - EVEN) / (EVEN - WEAK), -1, 0)


def _voxels(width: float, density: DensityMap) -> np.ndarray:
    """(3,) odd counts that span about `width` Å."""
    return 2 * np.rint(width / density.voxel_size / 2).astype(int) + 1
