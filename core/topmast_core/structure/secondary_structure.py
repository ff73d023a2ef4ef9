"""Helix, strand and coil, from Cα atoms alone, so that rough and bare models have them too."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage
from scipy.spatial import KDTree

from topmast_core.chemistry.polymer import PROTEIN
from topmast_core.structure.model import Model
from topmast_core.structure.torsions import dihedrals

HELIX_SPANS = {3: (4.5, 6.1), 4: (5.3, 7.0)}  # Å from a Cα to the third and fourth after it
HELIX_TWIST = np.radians((25, 80))  # torsion of four Cα
STRAND_SPAN = 5.9  # Å, at least, between a Cα's two neighbours
STRAND_SPACING = 5.7  # Å, at most, between Cα that face each other across a sheet
RUNG_SPACING = 6.2  # Å, at most, for the pairs on either side of those


def secondary_structure(model: Model) -> np.ndarray:
    """(residues,) "H", "E" or "C". Only protein has the first two."""
    if model.polymer is not PROTEIN:
        return np.full(len(model.codes), "C")
    helix = _helix(model)
    return np.select([helix, _strand(model, helix)], ["H", "E"], "C")


def spans(model: Model, steps: int) -> np.ndarray:
    """(residues,) Å to the Cα so many further along the same unbroken stretch, else NaN."""
    stretch = np.cumsum(model.starts)
    found = np.full(len(stretch), np.nan)
    lengths = np.linalg.norm(model.anchors[steps:] - model.anchors[:-steps], axis=1)
    found[:-steps] = np.where(stretch[steps:] == stretch[:-steps], lengths, np.nan)
    return found


def _helix(model: Model) -> np.ndarray:
    """As in DSSP, two turns in a row make a helix of the four residues within them."""
    turn = np.zeros(len(model.codes), bool)
    if len(turn) < 6:
        return turn
    twist = dihedrals(sliding_window_view(model.anchors, (4, 3))[:, 0])
    turn[:-3] = (twist > HELIX_TWIST[0]) & (twist < HELIX_TWIST[1])
    for steps, (low, high) in HELIX_SPANS.items():
        lengths = spans(model, steps)
        turn &= (lengths > low) & (lengths < high)
    return np.convolve(turn[:-1] & turn[1:], [0, 1, 1, 1, 1])[: len(turn)] > 0


def _strand(model: Model, helix: np.ndarray) -> np.ndarray:
    """Extended residues that lie, with both their neighbours, alongside others."""
    extended = np.flatnonzero((np.roll(spans(model, 2), 1) > STRAND_SPAN) & ~helix)
    pairs = KDTree(model.anchors[extended]).query_pairs(STRAND_SPACING, output_type="ndarray")
    a, b = extended[pairs].T
    strand = np.zeros(len(helix), bool)
    for sense in (1, -1):
        rungs = [model.anchors[a + step] - model.anchors[b + sense * step] for step in (1, -1)]
        paired = (np.linalg.norm(rungs, axis=-1) < RUNG_SPACING).all(axis=0) & (b - a > 2)
        strand[a[paired]] = strand[b[paired]] = True
    return ndimage.binary_opening(strand | ndimage.binary_closing(strand), [1, 1])
