"""Choosing one of each residue's side chains, so that they leave each other room."""

import math

import numpy as np
from scipy.spatial import KDTree

from topmast_core.chemistry.amino_acids import CA, CB, PROLINE, SLOTS
from topmast_core.execution.compiling import compiled_fast
from topmast_core.structure.model import Model
from topmast_core.structure.stereochemistry import CYSTEINE, HAS_SLOT, SG
from topmast_refiner import contacts
from topmast_refiner.constraints import Constraints

SWEEPS, SETTLING_SWEEPS = 12, 2
JAMMED = 4.0  # a residue whose best option clashes by this much is pressed to try others
GIVE = 0.3  # Å of overlap that refinement will take up
CLASH_WEIGHT, WORST_CLASH = 3.0, 5.0  # per Å², and for any one pair of atoms
DISULFIDE_GAIN = 4.0
NEAREST = contacts.NEAREST - GIVE
DISULFIDE = contacts.DISULFIDE
TOUCHING = 3.47  # Å; atoms further apart cost nothing
BACKBONE_EXTENT = 2.8  # Å from a Cα


def pack(
    model: Model, constraints: Constraints, options: np.ndarray, costs: np.ndarray
) -> np.ndarray:
    """(residues, 14, 3) Å with one of each residue's options. A fixed atom is a row by itself."""
    count, others = len(model.codes), len(constraints.points)
    atoms = np.concatenate([model.atoms, np.tile(constraints.points[:, None], (1, SLOTS, 1))])
    kinds = np.concatenate([contacts.kinds(model), np.full((others, SLOTS), contacts.FOREIGN)])
    sizes = np.append(HAS_SLOT[model.codes].sum(axis=1), np.ones(others, int))
    reach = np.linalg.norm(np.nan_to_num(options - model.anchors[:, None, None]), axis=-1).max(
        (1, 2)
    )
    reach = np.append(np.clip(reach, 2.5, 7.5), np.zeros(others))
    pairs = KDTree(atoms[:, CA]).query_pairs(15.0, output_type="ndarray")
    apart = np.linalg.norm(np.subtract(*atoms[pairs.T, CA]), axis=1)
    pairs = pairs[apart < reach[pairs].sum(axis=1) + 3]
    pairs = np.concatenate([pairs, pairs[:, ::-1]])
    pairs = pairs[np.argsort(pairs[:, 0], kind="stable")]
    starts = np.searchsorted(pairs[:, 0], np.arange(count + 1))
    # Those whose density leaves least doubt go first, and claim their room.
    order = np.argsort(costs.min(axis=1), kind="stable")
    shown = np.append(np.minimum(sizes[:count], CB), sizes[count:])
    codes = np.append(model.codes, np.full(others, 255)).astype(np.int64)
    _sweep(atoms, kinds, sizes, shown, codes, order, starts, pairs[:, 1].copy(), options, costs)
    return atoms[:count]


@compiled_fast
def _square(first: np.ndarray, second: np.ndarray) -> float:
    return (first[0] - second[0]) ** 2 + (first[1] - second[1]) ** 2 + (first[2] - second[2]) ** 2


@compiled_fast
def _sweep(
    atoms: np.ndarray,
    kinds: np.ndarray,
    sizes: np.ndarray,
    shown: np.ndarray,
    codes: np.ndarray,
    order: np.ndarray,
    starts: np.ndarray,
    neighbours: np.ndarray,
    options: np.ndarray,
    costs: np.ndarray,
) -> None:
    """Give each residue in turn its best option, given the `shown` first atoms of the others."""
    pressure, extents = np.zeros(costs.shape), np.full(len(atoms), BACKBONE_EXTENT)
    taken, unsettled = np.full(len(order), -1), np.ones(len(atoms), np.bool_)
    for turn in range(SWEEPS * len(order)):
        row = order[turn % len(order)]
        pressed = turn < (SWEEPS - SETTLING_SWEEPS) * len(order)
        if not unsettled[row] and (pressed or not pressure[row].any()):
            continue  # nothing that it weighs has changed
        best, least = 0, 1e8
        gain = DISULFIDE_GAIN if codes[row] == CYSTEINE else 0.0
        for option in range(options.shape[1]):
            cost = costs[row, option] + pressed * pressure[row, option]
            for link in range(starts[row], starts[row + 1]):
                if cost - gain >= least:
                    break
                other = neighbours[link]
                for slot in range(CB + 1, sizes[row]):
                    atom = options[row, option, slot - CB]
                    if _square(atom, atoms[other, CA]) > (extents[other] + TOUCHING) ** 2:
                        continue
                    for their in range(shown[other]):
                        square = _square(atom, atoms[other, their])
                        if square > TOUCHING**2 or (codes[row] == PROLINE and other == row - 1):
                            continue
                        apart = math.sqrt(square)
                        if gain and codes[other] == CYSTEINE and their >= CB:
                            cost += (their == SG) * min(4 * (apart - DISULFIDE) ** 2 - gain, 0.0)
                        else:
                            overlap = max(NEAREST[kinds[row, slot], kinds[other, their]] - apart, 0)
                            cost += min(CLASH_WEIGHT * overlap**2, WORST_CLASH)
            if cost < least:
                best, least = option, cost
        clash = least - costs[row, best] - pressure[row, best]
        unsettled[row] = clash > JAMMED
        pressure[row, best] += clash * unsettled[row]
        if best != taken[row]:
            taken[row] = best
            for link in range(starts[row], starts[row + 1]):
                unsettled[neighbours[link]] = True
        extents[row] = BACKBONE_EXTENT
        for slot in range(CB, sizes[row]):
            for axis in range(3):
                atoms[row, slot, axis] = options[row, best, slot - CB, axis]
            extents[row] = max(extents[row], math.sqrt(_square(atoms[row, slot], atoms[row, CA])))
        shown[row] = sizes[row]
