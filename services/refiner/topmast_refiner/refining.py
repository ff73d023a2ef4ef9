"""Step 9 with the built-in refiner: rounds of rebuilding and minimising."""

import numpy as np
from scipy.spatial import KDTree

from topmast_core.density import DensityMap
from topmast_core.model import Model
from topmast_core.model_density import MARGIN, present_atoms
from topmast_core.stage import report_progress
from topmast_refiner.b_factors import on_map_scale
from topmast_refiner.backbone import build_backbone
from topmast_refiner.gaps import grow, open_tears
from topmast_refiner.minimisation import minimise
from topmast_refiner.obstacles import NO_OBSTACLES, Obstacles
from topmast_refiner.side_chains import pack_side_chains
from topmast_refiner.target import make_target, working_resolution

ROUNDS = ((50, 3.0), (50, 3.0), (100, 1.0))  # iterations, and slack in the restraints
SHAKE = 0.25  # Å along each axis, for the Cα of a variant
LARGEST_BOX = 160.0**3  # Å³; chains that fill more are refined in parts, to bound the memory


def refine(
    density: DensityMap,
    model: Model,
    obstacles: Obstacles = NO_OBSTACLES,
    *,
    resolution: float | None = None,
    variant: int = 0,
) -> Model:
    """All atoms, refined against the map. The model needs no more than its Cα atoms.

    A `variant` other than 0 is a seed: it starts from shaken Cα and from rotamers drawn by lot.
    """
    if not len(model.codes):
        return model
    rng = np.random.default_rng(variant) if variant else None
    model = open_tears(model)
    parts = split_by_chain(model, np.arange(len(model.codes)))
    pieces = [model.select("residues", rows) for rows in parts]
    for index, piece in enumerate(pieces):
        others = [present_atoms(other) for other in pieces if other is not piece]
        near = obstacles_near(piece, np.concatenate([obstacles.atoms, *others]))
        pieces[index] = _refine_piece(density, piece, near, resolution, rng)
        report_progress((index + 1) / len(pieces))
    return _merged(pieces)


def split_by_chain(model: Model, rows: np.ndarray) -> list[np.ndarray]:
    """The rows, in groups of whole chains that each fit `LARGEST_BOX` or are a single chain."""
    extent, chains = np.ptp(model.cas[rows], axis=0) + 2 * MARGIN, model.chain[rows]
    names, labels, sizes = np.unique(chains, return_inverse=True, return_counts=True)
    if extent.prod() <= LARGEST_BOX or len(names) == 1:
        return [rows]
    centres = np.bincount(labels, model.cas[rows, extent.argmax()]) / sizes
    first = np.isin(labels, np.argsort(centres, kind="stable")[: len(names) // 2])
    return split_by_chain(model, rows[first]) + split_by_chain(model, rows[~first])


def obstacles_near(model: Model, atoms: np.ndarray) -> Obstacles:
    """Those of (n, 3) atoms that a model's side chains could touch."""
    distances = KDTree(model.cas).query(atoms, distance_upper_bound=MARGIN + 4)[0]
    return Obstacles(atoms=atoms[np.isfinite(distances)])


def _merged(pieces: list[Model]) -> Model:
    chains = [p.select("residues", p.chain == c) for p in pieces for c in np.unique(p.chain)]
    first, *rest = sorted(chains, key=lambda chain: chain.chain[0])
    return first.join("residues", *rest)


def _refine_piece(
    density: DensityMap,
    found: Model,
    obstacles: Obstacles,
    resolution: float | None,
    rng: np.random.Generator | None,
) -> Model:
    model = found
    if rng:
        shakes = rng.normal(0, SHAKE, found.cas.shape) * ~found.predicted[:, None]
        model = found.replace(atoms=found.atoms + shakes[:, None])
    model = pack_side_chains(build_backbone(model), obstacles)
    resolution = working_resolution(density, model, resolution)
    for done, (iterations, slack) in enumerate(ROUNDS):
        target, model = make_target(density, model, obstacles, resolution)
        if done == 1:  # by now the ends point the right way, and the rest claims its density
            model = grow(target, model)
        if done:
            model = build_backbone(model, target)
        model = pack_side_chains(model, obstacles, target, None if done else rng)
        model = minimise(target, model, iterations, slack, anchors=_anchors(found, model))
    return on_map_scale(density, model, resolution)


def _anchors(found: Model, model: Model) -> np.ndarray:
    """(residues, 3) Å: where each of a model's Cα was found; NaN for those built since."""
    keys = [(own.chain.astype(np.int64) << 32) + own.number for own in (model, found)]
    _, rows, sources = np.intersect1d(*keys, return_indices=True)
    anchors = np.full_like(model.cas, np.nan)
    anchors[rows] = found.cas[sources]
    return anchors
