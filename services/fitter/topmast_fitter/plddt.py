"""Reading pLDDT from a file's B-factor column, if that is what it holds."""

import re

import numpy as np
from scipy.spatial import KDTree

from topmast_core.chemistry.amino_acids import CA, CB
from topmast_core.structure.header import methods
from topmast_core.structure.structure import Structure
from topmast_core.structure.views import protein_of

DISORDERED, CONFIDENT = 40.0, 85.0  # pLDDT at which trust is 0 and 1
LEAST_TRUST = 0.25  # a residue under this is no part of a rigid body
BURIAL_RADIUS = 10.0  # Å
EXPERIMENT = re.compile("DIFFRACTION|MICROSCOPY|CRYSTALLOGRAPHY|NMR", re.IGNORECASE)


def read_plddt(structure: Structure) -> np.ndarray | None:
    """(residues,) from 0 to 100, or None if the column holds B factors or nothing.

    Headers are often lost, so the values are asked too: pLDDT falls towards the surface and
    along side chains, where B factors rise.
    """
    if any(map(EXPERIMENT.search, methods(structure))):
        return None
    model = protein_of(structure).model
    column = model.b_factors * (100 if model.b_factors.max() <= 1 else 1)
    values = column[:, CA]
    if not CONFIDENT / 2 < column.max() <= 100 or values.min() < 0 or np.ptp(values) == 0:
        return None
    outer = ~np.isnan(model.atoms[:, CB + 1 :, 0])
    if (column[:, CB + 1 :] - values[:, None])[outer].sum() > 0.1 * outer.sum():
        return None
    # The fourth axis parts the chains, which overlap if they were predicted separately.
    points = np.column_stack([model.anchors, 2 * BURIAL_RADIUS * model.chain])
    burial = KDTree(points).query_ball_point(points, BURIAL_RADIUS, return_length=True)
    return values if np.cov(values, burial)[0, 1] > 0 else None


def residue_trust(structure: Structure) -> np.ndarray:
    """(residues,) from 0 to 1. Every residue of an experimental model was seen, and has 1."""
    plddt = read_plddt(structure)
    if plddt is None:
        return np.ones(len(protein_of(structure).model.codes))
    return np.clip((plddt - DISORDERED) / (CONFIDENT - DISORDERED), 0, 1)
