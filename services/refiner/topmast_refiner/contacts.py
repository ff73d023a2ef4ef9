"""How near atoms that share no bond may come, and which of them make special contacts."""

import numpy as np
from scipy.spatial import KDTree

from topmast_core.amino_acids import CB, PROLINE, SLOTS, N, O
from topmast_core.geometry import unit
from topmast_core.model import Model
from topmast_core.secondary_structure import secondary_structure
from topmast_core.stereochemistry import CYSTEINE, ELEMENTS, SG
from topmast_core.structure.links import bridged, one_each

CARBON, POLAR, SULFUR, FOREIGN = range(4)
KINDS = np.select([ELEMENTS == "C", ELEMENTS == "S"], [CARBON, SULFUR], POLAR)  # (21, 14)
# Å, by kind. An obstacle's element is not known, so it may be anyone's hydrogen-bond partner.
NEAREST = np.array(
    [[3.6, 3.2, 3.5, 3.1], [3.2, 2.7, 3.1, 2.6], [3.5, 3.1, 3.4, 3.0], [3.1, 2.6, 3.0, 0.0]]
)
DISULFIDE, DISULFIDE_ANGLE_SPAN = 2.04, 3.05  # Å: Sγ-Sγ, and Cβ to the other Sγ
HELIX_REACH, SHEET_REACH = 4.5, 3.8  # Å between an O and an N that are taken to be bonded
SHEET_ALIGNMENT = 0.7  # cosine, between C=O and O···N


def disulfides(model: Model) -> np.ndarray:
    """(bonds, 2) residues."""
    rows = np.flatnonzero((model.codes == CYSTEINE) & model.present[:, SG])
    return rows[bridged(model.atoms[rows, SG], model.atoms[rows, CB])]


def hydrogen_bonds(model: Model) -> np.ndarray:
    """(bonds, 2) the residues of the O and of the N that hold helices and sheets together."""
    kinds, atoms = secondary_structure(model), model.atoms
    inside = kinds == "H"
    starts = np.flatnonzero(inside[1:-3] & inside[2:-2] & inside[3:-1])
    helical = np.stack([starts, starts + 4], axis=1)
    helical = helical[model.number[starts + 4] - model.number[starts] == 4]

    rows = np.flatnonzero(kinds == "E")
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
