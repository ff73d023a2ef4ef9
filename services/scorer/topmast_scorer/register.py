"""Whether the side chains along a model agree with its numbering.

A hidden Markov model runs along each unbroken stretch. Its state is how far the sequence would
have to slide for the side chains to fit, or that no slide helps.
"""

import numba
import numpy as np

from topmast_core.amino_acids import UNKNOWN
from topmast_core.detection import Readings
from topmast_core.evidence import amino_evidence
from topmast_core.grouping import groups
from topmast_core.model import Model

SHIFTS = np.arange(-5, 6)  # residues: the density at position i is that of residue i + shift
IN_REGISTER = len(SHIFTS) // 2
LOST = len(SHIFTS)  # the last state: the stretch is from some other part of the sequence
SWITCH = 0.001  # the chance, at each bond, of passing into one particular other state
START_ODDS = 20.0  # for a stretch beginning in register, against one particular other state


def register_posterior(model: Model, readings: Readings) -> np.ndarray:
    """(residues, states) the probability of each of SHIFTS, and then of being LOST."""
    evidence = np.exp(amino_evidence(readings))
    likelihood = np.ones((len(evidence), LOST + 1))
    for protein, rows in zip(model.chain_protein, groups(model.chain), strict=False):
        codes = np.pad(model.proteins[protein].codes, IN_REGISTER, constant_values=UNKNOWN)
        codes[model.number[rows] - 1 + IN_REGISTER] = model.codes[rows]
        shifted = codes[model.number[rows, None] - 1 + IN_REGISTER + SHIFTS]
        likelihood[rows, :LOST] = evidence[rows[:, None], shifted]
    return _forward_backward(likelihood, np.append(True, ~model.consecutive))


@numba.njit(cache=True, nogil=True)
def _forward_backward(likelihood: np.ndarray, starts: np.ndarray) -> np.ndarray:
    count, states = likelihood.shape
    posterior = np.empty((count, states))
    belief = np.ones(states)
    for row in range(count):
        total = 0.0
        for state in range(states):
            prior = START_ODDS if state == IN_REGISTER else 1.0
            belief[state] = (prior if starts[row] else belief[state] + SWITCH) * likelihood[
                row, state
            ]
            total += belief[state]
        for state in range(states):
            posterior[row, state] = belief[state] = belief[state] / total
    belief[:] = 1
    for row in range(count - 1, -1, -1):
        total = 0.0
        for state in range(states):
            posterior[row, state] *= belief[state]
            belief[state] *= likelihood[row, state]
            total += belief[state]
        for state in range(states):
            belief[state] = 1.0 if starts[row] else belief[state] / total + SWITCH
    return posterior / posterior.sum(axis=1).reshape(-1, 1)
