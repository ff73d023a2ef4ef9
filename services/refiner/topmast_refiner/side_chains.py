"""PULCHRA's second job: side chains, from rotamers chosen by density and packing together."""

import numpy as np

from topmast_core.algorithms.geometry import to_map_frame
from topmast_core.algorithms.grouping import groups
from topmast_core.chemistry.amino_acids import CB, SLOTS
from topmast_core.execution.threads import map_in_threads
from topmast_core.structure.model import Model
from topmast_core.structure.stereochemistry import HAS_SLOT, tables
from topmast_core.structure.torsions import PHI, PSI, residue_torsions
from topmast_refiner.constraints import Constraints
from topmast_refiner.rotamer_choice import pack
from topmast_refiner.target import Target, slot_masses

SHORTLIST = 24  # conformers of a residue that are tried against its neighbours
DENSITY_WEIGHT = 1.2
OCCUPANCIES = (0.1, 0.9)  # a side chain's density may be this much of a well-ordered one's
KEEPING_BONUS = 0.5  # for the side chain that a residue has already
CHUNK = 256  # residues of one amino acid whose conformers are scored together


def pack_side_chains(
    model: Model,
    constraints: Constraints,
    target: Target | None = None,
    rng: np.random.Generator | None = None,
) -> Model:
    """The model with every side chain.

    `rng` draws them by their odds, not the likeliest. Fixed residues keep what they have.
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
            masses = slot_masses(model.polymer)[code, slots]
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
    fixed = constraints.fixed(model)
    own = model.atoms[fixed, None, CB:]
    options[fixed] = np.where(np.isnan(own), options[fixed, :1], own)
    return model.replace(atoms=pack(model, constraints, options, costs))


def _with_present(
    present: np.ndarray, placed: np.ndarray, cost: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Append (n, atoms, 3) side chains to (n, conformers, atoms, 3), priced by those near them."""
    squares = np.square(placed - present[:, None]).sum(-1)
    own = (cost + 2 * squares.mean(-1) + 20 * squares[..., 0]).min(axis=1) - KEEPING_BONUS
    return np.concatenate([placed, present[:, None]], axis=1), np.column_stack(
        [cost, np.nan_to_num(own, nan=1e9)]
    )
