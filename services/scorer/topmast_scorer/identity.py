"""Whether the letters that were given are the specimen's, where a chain is in register.

Side chains that disagree have two explanations: the sequence is a relative's, or the map is harder
to read than the network thinks. Both are weighed together, chain by chain. A relative's letters fit
either very well or grossly badly, whereas in a misleading map they all fit a little worse.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import special

from topmast_core.algorithms.grouping import groups
from topmast_core.chemistry.polymer import Polymer
from topmast_core.structure.model import Model
from topmast_core.tracing.evidence import letter_evidence
from topmast_core.tracing.readings import Readings
from topmast_scorer.register import IN_REGISTER, LOST, register_posterior

# Shares of the letters that hold, each with its prior: a relative's, a mutant's, and the specimen's
# own, of which a database still has the odd letter wrong.
RELATIVE = dict.fromkeys(np.linspace(0.2, 0.85, 27).tolist(), 0.02 / 27)
IDENTITIES, PRIORS = np.array([*RELATIVE.items(), (0.92, 2e-3), (0.97, 0.02), (0.998, 0.958)]).T
TEMPERS = np.array([0.55, 0.7, 0.85, 1.0, 1.15])  # powers of the network's odds
USUAL_TEMPER = 1.05
TEMPER_SPREAD = (3.7, 4.2), (0.12, 0.3)  # by resolution in Å: poorer maps mislead more often
CALLED_RELATIVE = 0.9  # the probability from which the user is told so
WARY_IDENTITY = 0.7  # assumed while the register is judged, so that a relative's is not lost
RARER_PER_ATOM = 3.0  # a misreading is so much rarer for each atom that it adds or lacks
LEAST_DISORDER = 0.001  # any side chain can be absent from the density


@cache
def _misreadings(polymer: Polymer) -> np.ndarray:
    """(true, seen) the odds that remain for a letter where the network is sure of another."""
    sizes = np.array([len(names) for names in polymer.atom_names[: polymer.unknown]])
    added, doubt = sizes - sizes[:, None], polymer.weights.letter_doubt
    odds = doubt / RARER_PER_ATOM ** np.abs(added)
    least = np.array([doubt if x in polymer.flexible else LEAST_DISORDER for x in polymer.letters])
    return np.where(added < 0, np.maximum(odds, least[:, None]), odds)


@dataclass(frozen=True)
class Identity:
    """Each is (residues,). The first two are the same throughout a chain."""

    share: np.ndarray  # of the letters that are expected to be the specimen's
    of_relative: np.ndarray  # the sequence is all but certainly another protein's
    same_letter: np.ndarray  # the chance that this one is, if the residue is in register


def tolerant_evidence(readings: Readings, identity: np.ndarray | float) -> np.ndarray:
    """(residues, codes) log odds for each letter, of which only the share `identity` hold."""
    share = np.reshape(identity, (-1, 1))
    return np.log(share * np.exp(letter_evidence(readings)) + 1 - share)


def judge_identity(model: Model, readings: Readings) -> Identity:
    count = len(model.codes)
    # Only what another register explains is left out: dropping all that fits badly would flatter.
    register = register_posterior(model, tolerant_evidence(readings, WARY_IDENTITY))
    heard = register[:, IN_REGISTER] + register[:, LOST]
    share, of_relative, same_letter = np.ones(count), np.zeros(count, bool), np.ones(count)
    for chain in groups(model.chain):
        if not len(rows := chain[model.codes[chain] != model.polymer.unknown]):
            continue
        if_same, if_other = _likelihoods(model.codes[rows], readings.select("residues", rows))
        same = IDENTITIES[:, None, None] * if_same  # (identities, tempers, rows)
        either = same + (1 - IDENTITIES[:, None, None]) * if_other
        spread = np.interp(readings.resolution[rows].mean(), *TEMPER_SPREAD)
        prior = np.log(PRIORS)[:, None] - ((TEMPERS - USUAL_TEMPER) / spread) ** 2 / 2
        belief = special.softmax(np.log(either) @ heard[rows] + prior)
        share[chain] = IDENTITIES @ belief.sum(axis=1)
        of_relative[chain] = belief[: len(RELATIVE)].sum() >= CALLED_RELATIVE
        same_letter[rows] = np.tensordot(belief, same / either)
    return Identity(share, of_relative, same_letter)


def _likelihoods(codes: np.ndarray, readings: Readings) -> tuple[np.ndarray, np.ndarray]:
    """(tempers, rows) of the readings, if the letters are right and if they are not."""
    polymer = readings.polymer
    log_prior = np.log(polymer.frequencies)
    tempered = TEMPERS[:, None, None] * readings.letter_log_odds[:, : polymer.unknown] + log_prior
    seen = special.softmax(tempered, axis=-1)
    own, usual = seen[:, np.arange(len(codes)), codes], polymer.frequencies[codes]
    return own / usual + (seen * _misreadings(polymer)[codes]).sum(-1), (1 - own) / (1 - usual)
