"""PULCHRA's second job: side chains, from rotamers chosen by density and packing together."""

import math

import numpy as np
from scipy.spatial import KDTree

from topmast_core.amino_acids import CA, CB, PROLINE, SLOTS
from topmast_core.geometry import to_map_frame
from topmast_core.grouping import groups
from topmast_core.model import Model
from topmast_core.stereochemistry import CYSTEINE, HAS_SLOT, SG, tables
from topmast_core.threads import map_in_threads
from topmast_core.torsions import PHI, PSI, residue_torsions
from topmast_refiner import contacts
from topmast_refiner.obstacles import Obstacles
from topmast_refiner.strain import kernel
from topmast_refiner.target import MASSES, Target

SHORTLIST = 24  # conformers of a residue that are tried against its neighbours
SWEEPS, SETTLING_SWEEPS = 12, 2
JAMMED = 4.0  # a residue whose best option clashes by this much is pressed to try others
DENSITY_WEIGHT = 1.2
OCCUPANCIES = (0.1, 0.9)  # a side chain's density may be this much of a well-ordered one's
GIVE = 0.3  # Å of overlap that refinement will take up
CLASH_WEIGHT, WORST_CLASH = 3.0, 5.0  # per Å², and for any one pair of atoms
DISULFIDE_GAIN = 4.0
KEEPING_BONUS = 0.5  # for the side chain that a residue has already
CHUNK = 256  # residues of one amino acid whose conformers are scored together


def pack_side_chains(
    model: Model,
    obstacles: Obstacles,
    target: Target | None = None,
    rng: np.random.Generator | None = None,
    held: np.ndarray | None = None,
) -> Model:
    """The model with every side chain.

    `rng` draws them by their odds, not the likeliest. `held` residues keep what they have.
    """
    side = np.arange(SLOTS) >= CB
    density = target.unexplained(model, np.tile(side, (len(model.codes), 1))) if target else None
    library, bins = tables(), tables()["conformer_energy"].shape[1]
    torsions = np.nan_to_num([residue_torsions(model, PHI), residue_torsions(model, PSI)], nan=-1.2)
    phi, psi = np.rint((torsions / (2 * np.pi) + 0.5) * bins).astype(int) % bins
    options = np.full((len(model.codes), SHORTLIST, SLOTS - CB, 3), np.nan, np.float32)
    costs = np.full(options.shape[:2], 1e9)

    def shortlist(rows: np.ndarray) -> None:
        code = model.codes[rows[0]]
        own, slots = slice(*library["conformer_starts"][code : code + 2]), side & HAS_SLOT[code]
        local = library["conformers"][own][:, slots]
        placed = to_map_frame(local.reshape(-1, 3), model.atoms[rows, :3])
        placed = placed.reshape(len(rows), *local.shape)
        cost = library["conformer_energy"][own][:, phi[rows], psi[rows]].T.astype(float)
        placed, cost = _with_present(model.atoms[rows][:, slots], placed, cost)
        if target and density:
            masses = MASSES[code, slots]
            apart = np.linalg.norm(local[:, :, None] - local[:, None], axis=-1)
            itself = target.overlap(apart) @ masses @ masses
            shared = density.at(np.nan_to_num(placed)) @ masses
            nearest = np.square(placed[:, :-1] - placed[:, -1:]).sum(axis=(2, 3)).argmin(axis=1)
            itself = np.column_stack([np.tile(itself, (len(rows), 1)), itself[nearest]])
            occupancy = np.clip(shared / itself, *OCCUPANCIES)
            cost -= DENSITY_WEIGHT * target.weight * occupancy * (2 * shared - occupancy * itself)
        best = np.argsort(cost, axis=1, kind="stable")[:, :SHORTLIST]
        each = np.arange(len(rows))[:, None]
        options[rows, : best.shape[1], : slots.sum()] = placed[each, best]
        costs[rows, : best.shape[1]] = cost[each, best]

    by_code = [rows for code, rows in enumerate(groups(model.codes)) if HAS_SLOT[code, CB]]
    map_in_threads(shortlist, [r[k : k + CHUNK] for r in by_code for k in range(0, len(r), CHUNK)])
    if rng:
        costs -= rng.gumbel(size=costs.shape)
    if held is not None:
        own = model.atoms[held, None, CB:]
        options[held] = np.where(np.isnan(own), options[held, :1], own)
    return model.replace(atoms=_pack(model, obstacles, options, costs))


def _with_present(
    present: np.ndarray, placed: np.ndarray, cost: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Append (n, atoms, 3) side chains to (n, conformers, atoms, 3), priced by those near them."""
    squares = np.square(placed - present[:, None]).sum(-1)
    own = (cost + 2 * squares.mean(-1) + 20 * squares[..., 0]).min(axis=1) - KEEPING_BONUS
    return np.concatenate([placed, present[:, None]], axis=1), np.column_stack(
        [cost, np.nan_to_num(own, nan=1e9)]
    )


def _pack(model: Model, obstacles: Obstacles, options: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """(residues, 14, 3) Å with one of each residue's options. An obstacle is a row of one atom."""
    count, others = len(model.codes), len(obstacles.atoms)
    atoms = np.concatenate([model.atoms, np.tile(obstacles.atoms[:, None], (1, SLOTS, 1))])
    kinds = np.concatenate(
        [contacts.KINDS[model.codes], np.full((others, SLOTS), contacts.FOREIGN)]
    )
    sizes = np.append(HAS_SLOT[model.codes].sum(axis=1), np.ones(others, int))
    reach = np.linalg.norm(np.nan_to_num(options - model.cas[:, None, None]), axis=-1).max((1, 2))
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


NEAREST = contacts.NEAREST - GIVE
DISULFIDE = contacts.DISULFIDE


@kernel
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
    pressure = np.zeros(costs.shape)
    for turn in range(SWEEPS * len(order)):
        row = order[turn % len(order)]
        pressed = turn < (SWEEPS - SETTLING_SWEEPS) * len(order)
        best, least = 0, 1e8
        gain = DISULFIDE_GAIN if codes[row] == CYSTEINE else 0.0
        for option in range(options.shape[1]):
            cost = costs[row, option] + pressed * pressure[row, option]
            for link in range(starts[row], starts[row + 1]):
                if cost - gain >= least:
                    break
                other = neighbours[link]
                for slot in range(CB + 1, sizes[row]):
                    for their in range(shown[other]):
                        square = 0.0
                        for axis in range(3):
                            square += (
                                options[row, option, slot - CB, axis] - atoms[other, their, axis]
                            ) ** 2
                        if square > 12 or (codes[row] == PROLINE and other == row - 1):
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
        if clash > JAMMED:
            pressure[row, best] += clash
        for slot in range(CB, sizes[row]):
            for axis in range(3):
                atoms[row, slot, axis] = options[row, best, slot - CB, axis]
        shown[row] = sizes[row]
