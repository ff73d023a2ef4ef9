"""The built-in refiner's loop: rebuild the backbone, repack the side chains, minimise."""

import numpy as np

from topmast_core.maps.density import DensityMap
from topmast_core.structure.model import Model
from topmast_refiner.b_factors import on_map_scale
from topmast_refiner.backbone import build_backbone
from topmast_refiner.constraints import Constraints, residue_keys
from topmast_refiner.gaps import grow
from topmast_refiner.minimisation import minimise
from topmast_refiner.side_chains import pack_side_chains
from topmast_refiner.target import make_target, working_resolution

LOOSE, TIGHT = (50, 3.0), (100, 1.0)  # iterations, and slack in the restraints
MOST_APPROACHES = 5  # loose rounds that go on for as long as the fit sharpens
SHARPER = 0.93  # of the resolution before


def complete(model: Model, constraints: Constraints) -> Model:
    """All atoms, by geometry alone. Fixed residues keep those that they have."""
    return pack_side_chains(build_backbone(model, fixed=constraints.fixed(model)), constraints)


def run_rounds(
    density: DensityMap,
    start: Model,
    constraints: Constraints,
    stated_resolution: float | None,
    *,
    found: Model | None = None,
    rng: np.random.Generator | None = None,
) -> tuple[Model, float]:
    """An all-atom model refined, and the resolution in Å at which that was done.

    Given the trace as it was `found`, its Cα are tethered and its gaps are filled. Otherwise the
    residues stay the same.
    """

    def one_round(
        model: Model, schedule: tuple[int, float], *, spin: bool = True, fill: bool = False
    ) -> Model:
        target, model = make_target(density, model, constraints, resolution)
        model = grow(target, model) if fill else model
        model = build_backbone(model, target, constraints.fixed(model)) if spin else model
        model = pack_side_chains(model, constraints, target, None if spin else rng)
        return minimise(target, model, *schedule, anchors=_anchors(found, model))

    model, resolution = start, working_resolution(density, start, stated_resolution)
    for done in range(MOST_APPROACHES):
        model, before = one_round(model, LOOSE, spin=done > 0), resolution
        resolution = working_resolution(density, model, stated_resolution)
        if resolution > SHARPER * before:
            break
    # By now the ends point the right way, and what is built has claimed its density.
    model = one_round(one_round(model, LOOSE, fill=found is not None), TIGHT)
    return on_map_scale(density, model, resolution), resolution


def run_minimiser(
    density: DensityMap, model: Model, constraints: Constraints, stated_resolution: float | None,
    found: Model,
) -> Model:  # fmt: skip
    """For a polymer whose atoms the network has placed, so that nothing is rebuilt."""
    for schedule in LOOSE, LOOSE, TIGHT:
        resolution = working_resolution(density, model, stated_resolution)
        target, model = make_target(density, model, constraints, resolution)
        model = minimise(target, model, *schedule, anchors=found.anchors)
    return on_map_scale(density, model, resolution)


def _anchors(found: Model | None, model: Model) -> np.ndarray:
    """(residues, 3) Å: where each of a model's Cα was found; NaN for those built since."""
    anchors = np.full_like(model.anchors, np.nan)
    if found:
        keys = residue_keys(model), residue_keys(found)
        _, rows, sources = np.intersect1d(*keys, return_indices=True)
        anchors[rows] = found.anchors[sources]
    return anchors
