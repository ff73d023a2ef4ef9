"""How near atoms that share no bond may come, and which of them make special contacts."""

import numpy as np
from scipy.spatial import KDTree

from topmast_core.algorithms.geometry import unit
from topmast_core.chemistry.amino_acids import CB, PROLINE, SLOTS, N, O
from topmast_core.chemistry.slots import slot_elements, slot_names
from topmast_core.structure.links import bridged, one_each
from topmast_core.structure.model import Model
from topmast_core.structure.secondary_structure import secondary_structure
from topmast_core.structure.stereochemistry import SG
from topmast_refiner.constraints import Constraints

CARBON, POLAR, SULFUR, FOREIGN = range(4)
# Å, by kind. A fixed atom outside the model may be anyone's hydrogen-bond partner.
NEAREST = np.array(
    [[3.6, 3.2, 3.5, 3.1], [3.2, 2.7, 3.1, 2.6], [3.5, 3.1, 3.4, 3.0], [3.1, 2.6, 3.0, 0.0]]
)
DISULFIDE, DISULFIDE_ANGLE_SPAN = 2.04, 3.05  # Å: Sγ-Sγ, and Cβ to the other Sγ
HELIX_REACH, SHEET_REACH = 4.5, 3.8  # Å between an O and an N that are taken to be bonded
SHEET_ALIGNMENT = 0.7  # cosine, between C=O and O···N


def kinds(model: Model) -> np.ndarray:
    """(residues, slots). Phosphorus is as large as sulfur."""
    elements = slot_elements(model.polymer)
    table = np.select([elements == "C", np.isin(elements, ("S", "P"))], [CARBON, SULFUR], POLAR)
    return table[model.codes]


def disulfides(model: Model, constraints: Constraints) -> np.ndarray:
    """(bonds, 2) residues: those that are stated, and those that the other cysteines form."""
    has_sulfur = (slot_names(model.polymer)[:, SG] == "SG")[model.codes] & model.present[:, SG]
    stated = constraints.disulfides(model)
    rows = np.setdiff1d(np.flatnonzero(has_sulfur), stated)
    formed = rows[bridged(model.atoms[rows, SG], model.atoms[rows, CB])]
    return np.concatenate([stated[has_sulfur[stated].all(axis=1)], formed])


def hydrogen_bonds(model: Model) -> np.ndarray:
    """(bonds, 2) the residues of the O and of the N that hold helices and sheets together."""
    shapes, atoms = secondary_structure(model), model.atoms
    inside = shapes == "H"
    starts = np.flatnonzero(inside[1:-3] & inside[2:-2] & inside[3:-1])
    helical = np.stack([starts, starts + 4], axis=1)
    helical = helical[model.number[starts + 4] - model.number[starts] == 4]

    rows = np.flatnonzero(shapes == "E")
    near = KDTree(atoms[rows, O]).sparse_distance_matrix(
        KDTree(atoms[rows, N]), SHEET_REACH, output_type="ndarray"
    )
    sheet = np.stack([rows[near["i"]], rows[near["j"]]], axis=1)
    oxygens = atoms[sheet[:, 0], O]
    directions = unit(oxygens - atoms[sheet[:, 0], O - 1]) * unit(atoms[sheet[:, 1], N] - oxygens)
    sheet = sheet[(directions.sum(1) > SHEET_ALIGNMENT) & (np.abs(np.diff(sheet)[:, 0]) > 2)]

    bonds = np.concatenate([helical, sheet])
    lengths = np.linalg.norm(atoms[bonds[:, 0], O] - atoms[bonds[:, 1], N], axis=1)
    formed = (lengths < HELIX_REACH) & (model.codes[bonds[:, 1]] != PROLINE)
    return one_each(bonds[formed] * SLOTS + (O, N), lengths[formed]) // SLOTS
