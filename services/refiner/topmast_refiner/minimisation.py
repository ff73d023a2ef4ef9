"""Real-space refinement: positions and B factors together, against the map and the restraints."""

import operator
from collections.abc import Callable
from functools import partial
from itertools import pairwise, product

import numpy as np
from scipy import special

from topmast_core.chemistry.polymer import ANCHOR
from topmast_core.execution.threads import threaded_map
from topmast_core.structure.model import Model
from topmast_refiner import misfit
from topmast_refiner.lbfgs import Descent
from topmast_refiner.restraints import Restraints
from topmast_refiner.target import NARROWEST, Target

TILE = 96  # voxels along a side, at most: a tile stays in the processor's cache
TILE_MARGIN = 1.0  # voxels that an atom may move or spread before the tiles are listed again
BATCH = 25  # iterations between listings of neighbours
TETHER = 0.7  # Å that an anchor may stray from where it was found before the pull on it levels off
TETHER_WEIGHT = 4.0
WIDTH_RANGE = misfit.WIDEST - NARROWEST


class _Tile:
    """A box of the target, and the atoms that reach into it."""

    def __init__(self, target: Target, box: tuple[slice, ...], masses: np.ndarray) -> None:
        self.low = np.array([*(side.start for side in box), 0], np.float32)
        self.shape = np.array([side.stop - side.start for side in box])
        self.empty = -target.density.values[box].ravel()
        self.all_masses = masses

    def find_atoms(self, atoms: np.ndarray) -> bool:
        reach = self.shape / 2 + misfit.REACH * atoms[:, 3:] + TILE_MARGIN
        near = np.abs(atoms[:, :3] - (self.low[:3] + (self.shape - 1) / 2)) < reach
        self.rows = np.flatnonzero(near.all(axis=1))
        self.masses = self.all_masses[self.rows]
        return len(self.rows) > 0

    def energy(self, atoms: np.ndarray) -> tuple[float, np.ndarray]:
        own, difference = atoms.take(self.rows, axis=0) - self.low, self.empty.copy()
        slopes = np.empty_like(own)
        misfit.add_atoms(difference, self.shape, own, self.masses)
        return misfit.add_slopes(difference, self.shape, own, self.masses, slopes), slopes


def _boxes(shape: tuple[int, ...]) -> list[tuple[slice, ...]]:
    """At least two, so that two threads have work; never set by how many threads there are."""
    counts = -(-np.array(shape) // TILE)
    counts[np.argmax(shape)] = max(counts[np.argmax(shape)], 2)
    edges = (np.linspace(0, side, n + 1).astype(int) for side, n in zip(shape, counts, strict=True))
    return list(product(*([slice(*ends) for ends in pairwise(side)] for side in edges)))


class Objective:
    """The whole energy, of (atoms, 4) variables: a position in Å, and the logit of a width."""

    def __init__(
        self,
        target: Target,
        model: Model,
        slack: float,
        anchors: np.ndarray | None = None,
        run: Callable = map,
    ) -> None:
        self.target, self.run = target, run
        self.restraints = Restraints(model, target.constraints, slack, anchors)
        still = np.ones(len(self.restraints.points), bool)  # these have B factors, but stay put
        fixed = target.constraints.fixed(model)
        still[: self.restraints.count] = fixed[self.restraints.present.nonzero()[0]]
        self.still = np.flatnonzero(still)
        anchors = np.full_like(model.anchors, np.nan) if anchors is None else anchors
        atoms, masses = target.atoms(model)
        blur = special.logit(np.clip((atoms[:, 3] - NARROWEST) / WIDTH_RANGE, 0.02, 0.98))
        self.start = np.column_stack([self.restraints.points, blur]).astype(np.float32)
        self.all_tiles = [_Tile(target, b, masses) for b in _boxes(target.density.values.shape)]
        anchored = np.flatnonzero(~np.isnan(anchors[:, 0]))
        self.tethered = self.restraints.index[anchored * model.polymer.slots + ANCHOR]
        self.anchors = anchors[anchored]
        self.origin = np.append(target.density.origin, 0).astype(np.float32)

    def in_voxels(self, x: np.ndarray) -> np.ndarray:
        atoms = (x - self.origin) / self.target.spacing
        atoms[:, 3] = NARROWEST + WIDTH_RANGE * special.expit(x[:, 3])
        return atoms

    def find_neighbours(self, x: np.ndarray) -> None:
        self.restraints.find_neighbours(x)
        atoms = self.in_voxels(x)
        self.tiles = [tile for tile in self.all_tiles if tile.find_atoms(atoms)]

    def __call__(self, x: np.ndarray) -> tuple[float, np.ndarray]:
        atoms, slopes = self.in_voxels(x), np.zeros_like(x)
        parts = [partial(tile.energy, atoms) for tile in self.tiles]
        (energy, gradient), *fits = self.run(
            operator.call, [partial(self.restraints.energy, x), *parts]
        )
        for tile, (squares, own) in zip(self.tiles, fits, strict=True):
            energy += self.target.weight * squares
            slopes[tile.rows] = slopes.take(tile.rows, axis=0) + own
        blur = atoms[:, 3] - NARROWEST
        slopes[:, 3] *= blur * (1 - blur / WIDTH_RANGE) * self.target.spacing
        gradient += slopes * np.float32(self.target.weight / self.target.spacing)

        strayed = (x[self.tethered, :3] - self.anchors) / TETHER
        stretch = np.sqrt(1 + np.square(strayed).sum(axis=1, keepdims=True))
        energy += TETHER_WEIGHT * stretch.sum(dtype=float)
        gradient[self.tethered, :3] += TETHER_WEIGHT / TETHER * strayed / stretch
        gradient[self.still, :3] = 0
        return energy, gradient


def minimise(
    target: Target,
    model: Model,
    iterations: int,
    slack: float = 1.0,
    *,
    anchors: np.ndarray | None = None,
) -> Model:
    """`anchors` are (residues, 3) Å where each anchor atom was found, or NaN."""
    with threaded_map() as spread:
        objective = Objective(target, model, slack, anchors, spread)
        x, descent = objective.start, Descent(objective.start.size)
        for _ in range(iterations // BATCH):
            objective.find_neighbours(x)
            x = descent.run(objective, x, BATCH)
    present, own = objective.restraints.present, slice(objective.restraints.count)
    atoms, b_factors = model.atoms.copy(), model.b_factors.copy()
    atoms[present] = x[own, :3]
    b_factors[present] = target.b_factors(objective.in_voxels(x)[own, 3])
    return model.replace(
        atoms=atoms, b_factors=np.where(present, b_factors, b_factors[:, [ANCHOR]])
    )
