"""Letting the map judge fragments that were proposed from elsewhere: a prediction, or a copy."""

import numpy as np
from scipy import special

from topmast_core.chemistry.polymer import ANCHOR, TRACED
from topmast_core.sequences.entities import Sequences
from topmast_core.tracing.evidence import letter_evidence, residue_evidence
from topmast_core.tracing.fragments import Fragments
from topmast_core.tracing.readings import Readings

CONFIRMING_SHIFT = 1.6  # Å; a reading that settles further off is of some other residue
WORST_EVIDENCE = -2.0  # log odds; one residue in weak density does not refute its whole stretch
REGISTER_SHIFTS = 8  # residues, either way, by which a proposal may be out of register
REGISTER_PRIOR = 6.0  # log odds for the proposed register, against any one other
STRETCH_COST = 2.0  # log odds for each Å by which a step is past its tolerance


def weigh(sequences: Sequences, proposals: Fragments, readings: Readings) -> Fragments:
    """Proposals, whose scores are prior log odds, with the evidence of their readings added.

    A residue moves to where it was read if the network is sure of it there. A stretch whose
    letters speak for another register loses its prior: a fold that fits is no proof of numbering.
    """
    codes = proposals.codes(sequences)
    evidence = np.maximum(residue_evidence(readings)[np.arange(len(codes)), codes], WORST_EVIDENCE)
    confirmed = np.linalg.norm(readings.anchors - proposals.anchors, axis=1) < CONFIRMING_SHIFT
    moves = confirmed & (readings.right > 0)
    atoms = np.where(moves[:, None, None], readings.landmarks[:, TRACED], proposals.atoms)

    heard = letter_evidence(readings) * (confirmed * special.expit(readings.right))[:, None]
    belief = _register_belief(proposals, codes, heard)
    prior = np.minimum(proposals.score, belief * proposals.score)
    steps = np.linalg.norm(atoms[:, ANCHOR] - np.roll(atoms[:, ANCHOR], 1, axis=0), axis=1)
    spacing = proposals.polymer.spacing
    stretch = (
        np.maximum(np.abs(steps - spacing.step) - spacing.step_tolerance, 0) * ~proposals.starts
    )
    return proposals.replace(
        atoms=atoms,
        score=prior + np.where(confirmed, evidence, WORST_EVIDENCE),
        link_score=proposals.link_score - STRETCH_COST * stretch,
    )


def _register_belief(proposals: Fragments, codes: np.ndarray, heard: np.ndarray) -> np.ndarray:
    """(rows,) the chance that each is in register, given (rows, codes) log odds of letters."""
    rows, fragment = np.arange(len(codes)), proposals.fragment
    first, last = (
        np.searchsorted(fragment, fragment),
        np.searchsorted(fragment, fragment, "right") - 1,
    )
    others = rows + np.arange(-REGISTER_SHIFTS, REGISTER_SHIFTS + 1)[:, None]
    inside = (first <= others) & (others <= last)
    odds = heard[rows, codes[np.clip(others, first, last)]] * inside
    totals = np.pad(odds.cumsum(axis=1), ((0, 0), (1, 0)))
    reach = proposals.polymer.weights.register_reach
    low, high = np.maximum(rows - reach, first), np.minimum(rows + reach, last)
    windows = totals[:, high + 1] - totals[:, low]
    windows[REGISTER_SHIFTS] += REGISTER_PRIOR
    return np.exp(windows[REGISTER_SHIFTS] - np.logaddexp.reduce(windows, axis=0))
