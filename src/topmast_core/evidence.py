"""One scale of evidence for every fragment, whatever proposed it. All values are log odds."""

import numpy as np
from scipy import special

from topmast_core.amino_acids import FREQUENCIES, UNKNOWN
from topmast_core.detection import NEXT, PREVIOUS, Readings
from topmast_core.geometry import CA_STEP

RESIDUE_REWARD = 0.6  # for a residue whose frame is certain, before its amino acid is considered
FRAME_WEIGHT = 1.0
AMINO_TEMPER = 0.75  # on real maps the network is surer of itself than it should be
AMINO_DOUBT = 0.03  # the chance that a side chain looks like any other, as mutants and ligands do
LINK_SLACK = 1.0  # misses up to this many expected errors cost nothing
LINK_WEIGHT = 1.0
BREAK_COST = 9.0  # for starting a fragment: about the log of the registers there are to pick from
MOLECULE_COST = 30.0  # for believing in one more molecule


def frame_evidence(readings: Readings) -> np.ndarray:
    """(residues,) for there being a residue in each frame."""
    return RESIDUE_REWARD + FRAME_WEIGHT * special.log_expit(readings.right)


def amino_evidence(readings: Readings) -> np.ndarray:
    """(residues, 21) for each amino acid: the paper's DAQ, with a floor under it."""
    odds = np.exp(AMINO_TEMPER * readings.amino_log_odds)
    odds[:, :UNKNOWN] /= odds[:, :UNKNOWN] @ FREQUENCIES[:, None]
    return np.log((1 - AMINO_DOUBT) * odds + AMINO_DOUBT)


def residue_evidence(readings: Readings) -> np.ndarray:
    """(residues, 21) for there being each amino acid in each frame."""
    return (frame_evidence(readings)[:, None] + amino_evidence(readings)).astype(np.float32)


def link_evidence(readings: Readings, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(links,) at most 0: that each of `second` follows its `first`, from what both expect."""
    landmarks, backbones, errors = readings.landmarks, readings.backbones, readings.errors
    misses = 0.0
    for seer, seen, part, column in [(first, second, NEXT, 2), (second, first, PREVIOUS, 1)]:
        miss = np.linalg.norm(landmarks[seer, part] - backbones[seen], axis=-1).mean(-1)
        misses += miss / (0.25 + errors[seer, column]) / 2
    length = np.linalg.norm(readings.cas[first] - readings.cas[second], axis=-1)
    stretch = np.maximum(np.abs(length - CA_STEP) - 0.4, 0)
    return -(LINK_WEIGHT * 2 * np.maximum(misses - LINK_SLACK, 0) + stretch).astype(np.float32)
