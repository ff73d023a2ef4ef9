"""How high the molecules stand in each part of a map whose solvent is at zero.

Height alone cannot tell weak protein from strong noise or detergent, but shape can. Atoms make
peaks and no troughs to match, so their density is skewed, on whatever scale. Noise swings both
ways, and detergent is a plateau with noise on it.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from topmast_core.maps.blocks import block_means, per_block
from topmast_core.maps.density import DensityMap

NEARBY = 3  # blocks: a cube this wide always has some backbone, if it is in protein at all
OWN_SHARE = 0.5  # of the highest peak nearby; a lower block may be that peak's tail, or solvent
SKEW_ABOUT_MEAN, SKEW_ABOUT_ZERO = 0.35, 0.8  # the least that molecules have
SKEW_BLOCKS = 1.2  # the σ over which skew is averaged
# Noise is skewed too once its negatives are clipped, but it does not stand above other solvent.
LEAST_CONTRAST, SOLVENT_BLOCKS = 2.5, 21
FAINTEST = 0.04  # of the usual level; ripples and dust are below it
FEWEST_PEAKS = 3  # that make a level; fewer could be ions
SOLID = 0.75  # a block's mean over the peak: chains are too thin for it, and metal is not
HOT = 1.5  # a block's mean over the usual peak
SPREAD_BLOCKS = 1.3  # the σ over which a level holds
BULK_SHARE = 0.035  # of the blocks there; where fewer have it, as round a speck, it fades out


@dataclass(frozen=True)
class Levels:
    """Each array is (x, y, z) in blocks."""

    usual: float  # the height of peaks in the map's strong part
    highest: np.ndarray  # the highest peak nearby, over the usual
    weakest: np.ndarray  # the level of the weakest molecules nearby, over the usual; at most 1
    hot: np.ndarray  # filled with something far denser than protein, such as a gold label


def judge_levels(density: DensityMap) -> Levels | None:
    """None if too little of the map looks like molecules to tell."""
    peaks = per_block(density, np.maximum)
    if (top := peaks.max()) <= 0:
        return None
    peaks, highest = peaks / top, ndimage.maximum_filter(peaks / top, NEARBY)
    moments = [
        block_means(density, power)
        for power in (
            lambda v: v / top,
            lambda v: np.square(v / top),
            lambda v: np.square(v / top) * (v / top),
        )
    ]
    own = peaks > OWN_SHARE * highest
    matter = own & _skewed(moments, own)
    quietest = ndimage.minimum_filter(ndimage.uniform_filter(highest, NEARBY), SOLVENT_BLOCKS)
    matter &= highest > LEAST_CONTRAST * quietest

    summits = peaks == highest
    solid = ndimage.maximum_filter(moments[0], NEARBY) > SOLID * highest
    heights = np.sort(peaks[summits & matter & ~solid])
    if len(heights) < FEWEST_PEAKS:
        return None
    strong = heights[heights > heights[-FEWEST_PEAKS] / 2]
    usual = np.median(strong)
    if np.count_nonzero(peaks[summits] > 2 * usual) > len(strong):
        return None  # the molecules are too blurred to look it, and those were specks of dust
    highest /= usual
    return Levels(
        usual=float(usual * top),
        highest=highest,
        weakest=_weakest(highest.clip(FAINTEST, 1), matter & (highest > FAINTEST)),
        hot=moments[0] > HOT * usual,
    )


def _skewed(moments: list[np.ndarray], own: np.ndarray) -> np.ndarray:
    """From the blocks' first three moments. Only their `own` are heard, so skew does not spread."""
    mean, square, cube = (ndimage.uniform_filter(each, NEARBY, float) for each in moments)
    variance = square - mean * mean
    heard = ndimage.gaussian_filter(own, SKEW_BLOCKS, output=np.float32)

    def averaged(third: np.ndarray, second: np.ndarray) -> np.ndarray:
        second = np.maximum(second, 1e-10)
        skew = own * np.clip(third / (second * np.sqrt(second)), -2, 2)
        return ndimage.gaussian_filter(skew, SKEW_BLOCKS, output=np.float32)

    about_mean = averaged(cube - mean * (3 * variance + mean * mean), variance)
    about_zero = averaged(cube, square)
    return (about_mean > SKEW_ABOUT_MEAN * heard) & (about_zero > SKEW_ABOUT_ZERO * heard)


def _weakest(levels: np.ndarray, matter: np.ndarray) -> np.ndarray:
    """A local geometric mean in which low levels count most, so that they reach up to a step."""
    weights = matter / np.square(levels)
    total, weight = (
        ndimage.gaussian_filter(each, SPREAD_BLOCKS, mode="constant")
        for each in (weights * np.log(levels), weights)
    )
    logs = total / np.maximum(weight, 1e-9)
    share = weight * np.exp(2 * logs)  # of the blocks around, that are matter at about that level
    return np.exp(logs * np.minimum(share / BULK_SHARE, 1))
