"""Whether the map holds a sequence at all, or would have taken any other as well.

A search lays any sequence through some of a map: it picks the few stretches that happen to fit,
and bends the backbone to suit them. So side chains count only net of what their frames and links
lose, and a stretch only once it has paid for the choice of its register.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from topmast_core.algorithms.best_runs import best_rows
from topmast_core.structure.model import Model
from topmast_core.tracing.evidence import letter_evidence, link_evidence
from topmast_core.tracing.readings import Readings

WORST_TERM = -4.0  # log odds of one frame or link; refinement distorts a few
SHORT_GAP = 10  # residues; across so few, stretches vouch for each other
SHORT_GAP_COST = 5.0  # log odds


@dataclass(frozen=True)
class Support:
    """Each is (residues,) log odds."""

    frame: np.ndarray  # that there is a residue, the right way round
    link: np.ndarray  # that it follows the one before; 0 at the start of a stretch
    letter: np.ndarray  # that it has the letter that the model says
    expected: np.ndarray  # what `letter` would be for the specimen's own sequence
    run: np.ndarray  # the total of the run that it is in, or 0 if that does not pay for a break
    chain: np.ndarray  # the total of its chain's runs, net of their breaks

    @property
    def net(self) -> np.ndarray:
        return self.letter + self.frame + self.link


def judge_support(model: Model, readings: Readings, evidence: np.ndarray) -> Support:
    """`evidence` is (residues, codes) log odds for each letter."""
    polymer = model.polymer
    break_cost, bending = polymer.weights.break_cost, polymer.weights.bending
    rows = np.arange(len(model.codes))
    letter = evidence[rows, model.codes]
    frame = bending * np.maximum(special.log_expit(readings.right), WORST_TERM)
    link = bending * np.where(
        model.starts, 0, link_evidence(readings, rows - 1, rows).clip(WORST_TERM)
    )
    far = np.append(True, (np.diff(model.chain) != 0) | (np.diff(model.number) > SHORT_GAP + 1))
    joins = np.where(model.starts & ~far, -SHORT_GAP_COST, link)
    paying = best_rows(far, letter + frame, joins, break_cost)
    begins = paying & (far | ~np.roll(paying, 1))
    gains = paying * (letter + frame + np.where(begins, 0, joins))
    run = np.cumsum(begins)
    odds = letter_evidence(readings)[:, : polymer.unknown]
    return Support(
        frame=frame,
        link=link,
        letter=letter,
        expected=(np.exp(odds) * odds) @ polymer.frequencies,
        run=paying * np.bincount(run, gains)[run],
        chain=np.bincount(model.chain, gains - break_cost * begins)[model.chain],
    )
