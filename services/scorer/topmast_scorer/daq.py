"""DAQ: how much likelier the detector finds what the model says than it does on average."""

import numpy as np
from scipy import ndimage, special

from topmast_core.algorithms.grouping import groups
from topmast_core.structure.model import Model
from topmast_core.tracing.readings import Readings

WINDOW = 19  # residues


def amino_acid_daq(model: Model, readings: Readings) -> np.ndarray:
    """(residues,) log of each residue's own amino acid's probability over its mean; 0 for UNK."""
    log_probability = readings.letter_log_probability
    ratios = log_probability - np.log(np.exp(log_probability).mean(axis=0))
    return np.pad(ratios, ((0, 0), (0, 1)))[np.arange(len(ratios)), model.codes]


def ca_daq(readings: Readings) -> np.ndarray:
    """(residues,) log of the probability of a Cα at each residue's, over its mean."""
    return special.log_expit(readings.near_anchor) - np.log(
        special.expit(readings.near_anchor).mean()
    )


def window_mean(model: Model, values: np.ndarray, window: int = WINDOW) -> np.ndarray:
    """(residues,) means over the built residues within half a window in sequence."""
    means = np.empty(len(values))
    for rows in groups(model.chain):
        along = np.zeros((2, model.number[rows].max(initial=0) + 1))
        along[0, model.number[rows]], along[1, model.number[rows]] = values[rows], 1
        totals, counts = ndimage.uniform_filter1d(along, window, mode="constant")
        means[rows] = totals[model.number[rows]] / counts[model.number[rows]]
    return means
