"""Measuring a model's fit to its map, and its geometry."""

import numpy as np

from topmast_core.maps.density import DensityMap
from topmast_core.maps.model_density import map_model_correlation, map_model_fsc
from topmast_core.results.quality import Quality
from topmast_core.structure.model import Model
from topmast_core.structure.stereochemistry import summarise_geometry
from topmast_core.structure.structure import Structure


def rounded(values: np.ndarray, digits: int = 2) -> list[float]:
    return values.astype(float).round(digits).tolist()


def assess(density: DensityMap, models: list[Model], whole: Structure) -> Quality:
    """`whole` is the file of `models`, one for each polymer. The first's geometry is measured."""
    fsc, sizes = map_model_fsc(density, *models), [len(model.points) for model in models]
    resolution = fsc.crossing(0.5)
    correlations = [map_model_correlation(density, model, resolution) for model in models]
    return Quality(
        correlation=round(float(np.average(correlations, weights=sizes)), 3),
        fsc_resolution=round(resolution, 2),
        fsc_frequencies=rounded(fsc.frequencies, 4),
        fsc=rounded(fsc.correlations, 3),
        geometry=summarise_geometry(models[0], whole).model_dump(),
    )
