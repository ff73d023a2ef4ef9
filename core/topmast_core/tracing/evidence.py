"""One scale of evidence for every fragment, whatever proposed it. All values are log odds."""

import numpy as np
from scipy import special

from topmast_core.tracing.readings import NEXT, PREVIOUS, Readings

FRAME_WEIGHT = 1.0
LINK_SLACK = 1.0  # misses up to this many expected errors cost nothing
LINK_WEIGHT = 1.0


def frame_evidence(readings: Readings) -> np.ndarray:
    """(residues,) for there being a residue in each frame."""
    reward = readings.polymer.weights.residue_reward
    return reward + FRAME_WEIGHT * special.log_expit(readings.right)


def letter_evidence(readings: Readings) -> np.ndarray:
    """(residues, codes) for each letter: the paper's DAQ, with a floor under it."""
    polymer, doubt = readings.polymer, readings.polymer.weights.letter_doubt
    odds = np.exp(polymer.weights.letter_temper * readings.letter_log_odds)
    odds[:, : polymer.unknown] /= odds[:, : polymer.unknown] @ polymer.frequencies[:, None]
    return np.log((1 - doubt) * odds + doubt)


def residue_evidence(readings: Readings) -> np.ndarray:
    """(residues, codes) for there being each letter in each frame."""
    return (frame_evidence(readings)[:, None] + letter_evidence(readings)).astype(np.float32)


def link_evidence(readings: Readings, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(links,) at most 0: that each of `second` follows its `first`, from what both expect."""
    landmarks, backbones, errors = readings.landmarks, readings.backbones, readings.errors
    misses = 0.0
    for seer, seen, part, column in [(first, second, NEXT, 2), (second, first, PREVIOUS, 1)]:
        miss = np.linalg.norm(landmarks[seer, part] - backbones[seen], axis=-1).mean(-1)
        misses += miss / (0.25 + errors[seer, column]) / 2
    length = np.linalg.norm(readings.anchors[first] - readings.anchors[second], axis=-1)
    spacing = readings.polymer.spacing
    stretch = np.maximum(np.abs(length - spacing.step) - spacing.step_spread, 0)
    return -(LINK_WEIGHT * 2 * np.maximum(misses - LINK_SLACK, 0) + stretch).astype(np.float32)
