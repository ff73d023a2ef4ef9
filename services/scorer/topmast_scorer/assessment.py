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


def assess(density: DensityMap, model: Model, whole: Structure | None = None) -> Quality:
    """`whole` is all that is in the model's file, if that is more than the model."""
    fsc = map_model_fsc(density, model)
    resolution = fsc.crossing(0.5)
    return Quality(
        correlation=round(map_model_correlation(density, model, resolution), 3),
        fsc_resolution=round(resolution, 2),
        fsc_frequencies=rounded(fsc.frequencies, 4),
        fsc=rounded(fsc.correlations, 3),
        geometry=summarise_geometry(model, whole).model_dump(),
    )
