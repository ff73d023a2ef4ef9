"""Keeping chains out of RNA and DNA.

Among the many frames that are tried in a nucleic acid, a few look like protein by chance, and a
walk would find them. So each candidate is also judged by those around it.
"""

import numpy as np
from scipy import ndimage, special

from topmast_core.detection import Readings

NUCLEIC = -1.0  # log odds from which a candidate is left out
CELL, SPREAD = 3.0, 4.0  # Å; the second is the σ of a neighbourhood
SUSPECT_SHARE = 0.05  # of nucleic acid in a neighbourhood, at which a candidate's odds are halved
STEEPNESS = 4


def without_nucleic(residues: Readings) -> Readings:
    """Those that are not nucleic acid themselves, less sure where their neighbours may be."""
    if not len(residues.right):
        return residues
    cells = tuple(((residues.cas - residues.cas.min(axis=0)) // CELL).astype(int).T)

    def nearby(values: np.ndarray) -> np.ndarray:
        grid = np.zeros([axis.max() + 1 for axis in cells], np.float32)
        np.add.at(grid, cells, values)
        return ndimage.gaussian_filter(grid, SPREAD / CELL, mode="constant", truncate=2.5)[cells]

    share = nearby(special.expit(residues.nucleic)) / nearby(np.ones_like(residues.right))
    doubt = np.log1p((share / SUSPECT_SHARE) ** STEEPNESS)
    return residues.replace(right=residues.right - doubt).select(
        "residues", residues.nucleic < NUCLEIC
    )
