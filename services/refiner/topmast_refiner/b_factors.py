"""B factors on the scale of the user's map."""

import numpy as np

from topmast_core.maps.density import DensityMap
from topmast_core.maps.model_density import masked_powers
from topmast_core.maps.shells import BROADEST
from topmast_core.structure.model import Model
from topmast_refiner.constraints import Constraints, residue_keys
from topmast_refiner.minimisation import minimise
from topmast_refiner.target import make_target, working_resolution

ITERATIONS = 50
LOWEST_B = 5.0  # Å²; a map can be sharpened past what any B factor describes


def fit_b_factors(density: DensityMap, model: Model, resolution: float | None) -> Model:
    """B factors for atoms that another program has placed."""
    resolution = working_resolution(density, model, resolution)
    target, model = make_target(
        density, model, Constraints(fixed_keys=residue_keys(model)), resolution
    )
    model = minimise(target, model, ITERATIONS)
    return on_map_scale(density, model, resolution)


def on_map_scale(density: DensityMap, model: Model, resolution: float) -> Model:
    """Shift all B factors alike, so that the model's amplitudes fall off as the map's do."""
    frequencies, (_, shared, expected) = masked_powers(density, model)
    ratios = shared / (expected + 1e-30)
    used = (frequencies > 1 / BROADEST) & (frequencies < 1 / resolution) & (ratios > 0)
    shift = 0.0
    if used.sum() > 2:
        shift = -4 * np.polyfit(frequencies[used] ** 2, np.log(ratios[used]), 1)[0]
    lowest = model.b_factors[model.present].min()
    return model.replace(b_factors=model.b_factors + max(shift, LOWEST_B - lowest))
