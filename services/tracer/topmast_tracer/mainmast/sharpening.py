"""Evening out a map's spectrum. In a blurred map the ridge of a helix runs along its axis."""

import numpy as np
from scipy import ndimage

from topmast_core.maps.density import DensityMap
from topmast_core.maps.shells import Shells

COARSEST, FINEST = 10.0, 3.0  # Å: detail between these is raised, and finer detail is faded
FADE_POWER = 12
GREATEST_GAIN = 12.0
SMOOTHING = 2.0  # shells


def sharpen(density: DensityMap, b_factor: float) -> DensityMap:
    """The map with a level spectrum, however it was sharpened, then blurred by `b_factor` Å².

    The level 1 encloses the same volume as before.
    """
    shells = Shells(density)
    coefficients, frequencies = shells.transform(density.values), shells.frequencies
    powers = shells.power(coefficients, coefficients)
    logs = np.interp(np.maximum(frequencies, 1 / COARSEST), frequencies, np.log(powers + 1e-30) / 2)
    fall = logs[0] - ndimage.gaussian_filter1d(logs, SMOOTHING, mode="nearest")
    gains = np.minimum(np.exp(fall), GREATEST_GAIN) * np.exp(-b_factor * frequencies**2 / 4)
    gains /= 1 + (frequencies * FINEST) ** FADE_POWER
    values = shells.invert(coefficients * shells.spread(gains))
    return density.replace(values=values / np.quantile(values, (density.values <= 1).mean()))
