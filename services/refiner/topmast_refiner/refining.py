"""Step 9 with the built-in refiner: rounds of rebuilding and minimising."""

import numpy as np

from topmast_core.density import DensityMap
from topmast_core.model import Model
from topmast_core.model_density import estimate_resolution
from topmast_core.stage import report_progress
from topmast_refiner.b_factors import on_map_scale
from topmast_refiner.backbone import build_backbone
from topmast_refiner.minimisation import minimise
from topmast_refiner.obstacles import NO_OBSTACLES, Obstacles
from topmast_refiner.side_chains import pack_side_chains
from topmast_refiner.target import make_target

RESOLUTIONS = (1.8, 6.0)  # Å; nothing is gained by working finer or coarser
ROUNDS = ((50, 3.0), (50, 3.0), (100, 1.0))  # iterations, and slack in the restraints


def working_resolution(density: DensityMap, model: Model, stated: float | None) -> float:
    return float(np.clip(stated or estimate_resolution(density, model), *RESOLUTIONS))


def refine(
    density: DensityMap,
    model: Model,
    obstacles: Obstacles = NO_OBSTACLES,
    *,
    resolution: float | None = None,
) -> Model:
    """All atoms, refined against the map. The model needs no more than its Cα atoms."""
    anchors = model.cas
    model = pack_side_chains(build_backbone(model), obstacles)
    resolution = working_resolution(density, model, resolution)
    for done, (iterations, slack) in enumerate(ROUNDS):
        target, model = make_target(density, model, obstacles, resolution)
        if done:
            model = build_backbone(model, target)
        model = pack_side_chains(model, obstacles, target)
        model = minimise(target, model, anchors, iterations, slack)
        report_progress((done + 1) / len(ROUNDS))
    return on_map_scale(density, model, resolution)
