"""Whether the side chains along a model agree with its numbering.

A hidden Markov model runs along each unbroken stretch. Its state is how far the sequence would
have to slide for the side chains to fit, or that no slide helps.
"""

import numpy as np

from topmast_core.algorithms.grouping import groups
from topmast_core.structure.model import Model

SHIFTS = np.arange(-5, 6)  # residues: the density at position i is that of residue i + shift
IN_REGISTER = len(SHIFTS) // 2
LOST = len(SHIFTS)  # the last state: the stretch is from some other part of the sequence
SWITCH = 0.001  # the chance, at each bond, of passing into one particular other state
START_ODDS = 20.0  # for a stretch beginning in register, against one particular other state


def register_posterior(model: Model, log_odds: np.ndarray) -> np.ndarray:
    """(residues, states) the chance of each of SHIFTS, and then of LOST, from (residues, codes)."""
    evidence = np.exp(log_odds)
    likelihood = np.ones((len(evidence), LOST + 1))
    for entity, rows in zip(model.chain_entity, groups(model.chain), strict=False):
        codes = np.pad(
            model.entities[entity].codes, IN_REGISTER, constant_values=model.polymer.unknown
        )
        codes[model.number[rows] - 1 + IN_REGISTER] = model.codes[rows]
        shifted = codes[model.number[rows, None] - 1 + IN_REGISTER + SHIFTS]
        likelihood[rows, :LOST] = evidence[rows[:, None], shifted]
    starts = model.starts
    first = np.where(np.arange(LOST + 1) == IN_REGISTER, START_ODDS, 1.0)
    forward = _expectations(likelihood, starts, first)
    backward = _expectations(likelihood[::-1], np.roll(starts, -1)[::-1], first**0)
    posterior = forward * likelihood * backward[::-1]
    return posterior / posterior.sum(axis=1, keepdims=True)


def _expectations(likelihood: np.ndarray, starts: np.ndarray, first: np.ndarray) -> np.ndarray:
    """(residues, states) what the rows before each one make of its state."""
    expected, belief = np.empty_like(likelihood), first
    for row, is_start in enumerate(starts.tolist()):
        expected[row] = first if is_start else belief / belief.sum() + SWITCH
        belief = expected[row] * likelihood[row]
    return expected
