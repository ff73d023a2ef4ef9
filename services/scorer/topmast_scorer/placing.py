"""Moving between the map's frame and its box's, in which the first voxel is at zero.

A build works in the box's frame. Coordinates then round alike wherever the header puts the map, so
the model moves exactly with the origin.
"""

import numpy as np

from topmast_core.maps.density import DensityMap
from topmast_core.structure.from_model import as_structure
from topmast_core.structure.model import Model
from topmast_core.structure.structure import Structure
from topmast_scorer.scores import ScoredModel


def map_in_box(density: DensityMap) -> DensityMap:
    return density.replace(origin=np.zeros(3))


def kept_in_box(kept: Structure, density: DensityMap) -> Structure:
    return kept.moved(np.eye(3), -density.origin)


def taken_by(built: Model, kept: list[Structure]) -> Structure:
    """What is left to build keeps clear of `built` as it does of a kept model."""
    atoms = as_structure(built)
    atoms = atoms.fixing(np.ones(len(atoms.atoms.name), bool))
    return kept[0].followed_by(atoms) if kept else atoms


def model_in_map(model: Model, density: DensityMap) -> Model:
    return model.replace(atoms=model.atoms + density.origin)


def scored_in_map(scored: ScoredModel, density: DensityMap) -> ScoredModel:
    origin = density.origin
    operators = tuple(
        each.replace(shift=(each.shift + origin - each.rotation @ origin).round(3).tolist())
        for each in scored.symmetry.operators
    )
    return scored.replace(
        model=model_in_map(scored.model, density),
        symmetry=scored.symmetry.replace(operators=operators),
    )
