"""An energy by which refined models of one map can be ranked, whatever refined them."""

from typing import TypedDict

import numpy as np
from scipy import ndimage

from topmast_core.maps.density import DensityMap
from topmast_core.maps.model_density import correlation, model_density
from topmast_core.record import Record
from topmast_core.structure.model import Model
from topmast_refiner.constraints import UNCONSTRAINED
from topmast_refiner.restraints import Restraints

RESOLUTION, B_FACTOR = 3.0, 80.0  # Å and Å²: the same for every model, so that they compare
SOLVENT_BLUR = 2.0  # voxels: what is smoother than this is taken out of both maps
STRAIN_WEIGHT = 0.003  # correlation that one unit of strain in every residue is worth


class AssessmentFacts(TypedDict):
    energy: float


class Assessment(Record):
    fit: float  # correlation with the whole map, so density that is left unbuilt counts against it
    strain: float  # the restraints' energy for each residue
    energy: float  # lower is better

    def facts(self) -> AssessmentFacts:
        return {"energy": self.energy}


def assess(density: DensityMap, model: Model) -> Assessment:
    density = density.resampled(RESOLUTION / 2)
    even = model.replace(b_factors=np.full_like(model.b_factors, B_FACTOR))
    maps = density.values, model_density(even, density, RESOLUTION).values
    fit = correlation(*(own - ndimage.gaussian_filter(own, SOLVENT_BLUR) for own in maps))
    restraints = Restraints(model, UNCONSTRAINED)
    x = np.pad(restraints.points, ((0, 0), (0, 1)))
    restraints.find_neighbours(x)
    strain = restraints.energy(x)[0] / len(model.codes)
    return Assessment(fit=fit, strain=strain, energy=STRAIN_WEIGHT * strain - fit)
