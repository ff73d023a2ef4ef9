"""Closing gaps and extending ends where there is density, by a beam search over Cα steps."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from topmast_core.algorithms.geometry import CA_STEP, unit
from topmast_core.chemistry.amino_acids import CA, CB, C, N, O
from topmast_core.maps.density import DensityMap
from topmast_core.structure.model import Model
from topmast_refiner.target import Target

LONGEST_GAP, LONGEST_EXTENSION = 10, 4  # residues
TORN = 6.5  # Å between Cα that no refinement should pull together
BEAM, DIRECTIONS = 60, 200
BENDS = np.cos(np.radians((100, 30)))  # between one Cα step and the next
CLEARANCE = 3.6  # Å from a new Cα to any other, and to the built backbone
REACH_PER_STEP = 3.5  # Å, of an extended chain
CLOSURE = 1.2  # Å by which a loop's last step may be too long or short
# The least density at a new Cα, as shares of the model's median.
IN_LOOP, AT_END = 0.25, 0.6


def _sphere(count: int) -> np.ndarray:
    """(count, 3) evenly spread directions: the Fibonacci lattice."""
    z, turn = np.linspace(-1, 1, 2 * count + 1)[1::2], np.pi * (3 - 5**0.5) * np.arange(count)
    return np.column_stack([np.sqrt(1 - z**2) * np.cos(turn), np.sqrt(1 - z**2) * np.sin(turn), z])


_STEPS = _sphere(DIRECTIONS)


def open_tears(model: Model) -> Model:
    """Drop a residue wherever neighbours in sequence are far apart, to be built anew."""
    steps = np.linalg.norm(np.diff(model.anchors, axis=0), axis=1)
    return model.select("residues", ~np.append(False, model.consecutive & (steps > TORN)))


@dataclass(frozen=True)
class _Search:
    model: Model
    free: DensityMap  # what the model leaves unexplained; 1 is a usual backbone
    built: KDTree

    def path(self, row: int, sense: int, length: int, goal: int | None = None) -> np.ndarray:
        """(length, 3) Cα that go on from a residue, towards its C (sense 1) or N terminus.

        They lead to the residue `goal` if there is one; if they cannot, there are none.
        """
        atoms = self.model.atoms
        paths, scores = atoms[None, None, row, CA].astype(float), np.zeros(1)
        fits = 2 * (_STEPS @ unit(atoms[row, C if sense > 0 else N] - atoms[row, CA]) - 1)[None]
        for left in range(length, 0, -1):
            parents, turns = np.nonzero(np.isfinite(fits))
            last = paths[parents, -1]
            points = last + CA_STEP * _STEPS[turns]
            gains = scores[parents] + fits[parents, turns]
            gains += np.minimum(self.free.at(np.array([points, (points + last) / 2])), 1).mean(0)
            if goal is not None:
                gains += self._closing(points, _STEPS[turns], goal, left)
            best = np.argsort(-gains, kind="stable")[: 10 * BEAM]
            earlier = np.linalg.norm(paths[parents[best]] - points[best, None], axis=-1)
            best = best[(earlier > CLEARANCE).all(axis=1) & np.isfinite(gains[best])]
            if not len(best):
                return np.empty((0, 3))
            gains[best] -= np.maximum(CLEARANCE - self.built.query(points[best])[0], 0) ** 2
            best = best[np.argsort(-gains[best], kind="stable")]
            # One path to each cubic ångström, or the beam fills with copies of its leader.
            best = best[np.sort(np.unique(points[best].round(), axis=0, return_index=True)[1])][
                :BEAM
            ]
            paths = np.concatenate([paths[parents[best]], points[best, None]], axis=1)
            scores, bends = gains[best], _STEPS[turns[best]] @ _STEPS.T
            fits = np.where((bends > BENDS[0]) & (bends < BENDS[1]), 0, -np.inf)
        return paths[0, 1:]

    def _closing(self, points: np.ndarray, came: np.ndarray, goal: int, left: int) -> np.ndarray:
        """(n,) what Cα gain, at most 0, for where they stand with `left` steps to go."""
        towards = self.model.anchors[goal] - points
        distances = np.linalg.norm(towards, axis=1)
        if left > 1:
            return np.where(distances < REACH_PER_STEP * left + CLOSURE, 0, -np.inf)
        entry = unit(towards) @ unit(self.model.anchors[goal] - self.model.atoms[goal, N])
        bend = (unit(towards) * came).sum(axis=1)
        gains = entry - 1 - (distances - CA_STEP) ** 2 - 4 * (bend - np.clip(bend, *BENDS)) ** 2
        return np.where(np.abs(distances - CA_STEP) < CLOSURE, gains, -np.inf)


def _openings(model: Model) -> Iterator[tuple[int | None, int | None, int]]:
    """The rows before and after each unbuilt stretch, None at a terminus, and its length."""
    lengths = [len(model.entities[protein].letters) for protein in model.chain_entity]
    for row in np.flatnonzero(~np.concatenate([[False], model.consecutive, [False]])).tolist():
        if 0 < row < len(model.chain) and model.chain[row - 1] == model.chain[row]:
            yield row - 1, row, model.number[row] - model.number[row - 1] - 1
            continue
        if row > 0:
            yield row - 1, None, lengths[model.chain[row - 1]] - model.number[row - 1]
        if row < len(model.chain):
            yield None, row, model.number[row] - 1


def grow(target: Target, model: Model) -> Model:
    """The model with a Cα for each missing residue that has density to sit in."""
    ends = ~(np.append(False, model.consecutive) & np.append(model.consecutive, False))
    wanted = np.zeros(model.b_factors.shape, bool)
    everything = target.unexplained(model, ~wanted)
    usual = np.median(everything.at(model.anchors))
    if usual <= 0:
        return model
    wanted[ends, O] = wanted[ends, CB + 1 :] = True  # these may have taken the chain's density
    free = target.unexplained(model, wanted)
    built = np.concatenate(
        [model.atoms[~ends, :O].reshape(-1, 3), model.anchors, target.constraints.points]
    )
    search = _Search(model, free.replace(values=free.values / usual), KDTree(built))

    found: list[tuple[int, int, np.ndarray]] = []
    for before, after, length in _openings(model):
        if before is not None and after is not None and length <= LONGEST_GAP:
            loop = search.path(before, 1, length, after)
            if len(loop) and search.free.at(loop).min() > IN_LOOP:
                found.append((before, 1, loop))
                continue
        sides = [(row, sense) for row, sense in ((before, 1), (after, -1)) if row is not None]
        room = min((length - len(sides) + 1) // len(sides), LONGEST_EXTENSION)
        for row, sense in sides:
            if room > 0 and len(tail := search.path(row, sense, room)):
                found.append(
                    (row, sense, tail[np.minimum.accumulate(search.free.at(tail)) > AT_END])
                )
    return _inserted(model, found)


def with_gaps_listed(model: Model) -> Model:
    """The model with a residue without atoms for each that is missing from a short gap."""
    gaps = [
        (before, 1, np.full((length, 3), np.nan))
        for before, after, length in _openings(model)
        if before is not None and after is not None and length <= LONGEST_GAP
    ]
    return _inserted(model, gaps)


def _inserted(model: Model, found: list[tuple[int, int, np.ndarray]]) -> Model:
    """Add Cα that run from a row in a sense. Of paths that meet, the first is kept."""
    rows: list[int] = []
    steps: list[int] = []
    cas = np.empty((0, 3))
    for row, sense, path in found:
        if not (np.linalg.norm(cas[:, None] - path, axis=-1) < CLEARANCE).any():
            rows += [row] * len(path)
            steps += range(sense, sense * (len(path) + 1), sense)
            cas = np.concatenate([cas, path])
    source = np.array([*range(len(model.codes)), *rows])
    new = slice(len(model.codes), None)
    number, codes, atoms = model.number[source], model.codes[source], model.atoms[source]
    number[new] += np.array(steps, np.int32)
    sequences = [protein.codes for protein in model.entities]
    proteins = model.chain_entity[model.chain[source[new]]]
    codes[new] = [sequences[p][n - 1] for p, n in zip(proteins, number[new], strict=True)]
    atoms[new] = np.nan
    atoms[new, CA] = cas
    order = np.lexsort((number, model.chain[source]))
    return model.replace(
        chain=model.chain[source[order]],
        number=number[order],
        codes=codes[order],
        atoms=atoms[order],
        b_factors=model.b_factors[source[order]],
        predicted=np.append(model.predicted, np.zeros(len(rows), bool))[order],
    )
