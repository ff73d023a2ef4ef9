"""Confidence: the chance that a residue is right, from logistic regressions on its evidence.

A residue is right if it is in its place in the sequence, and the sequence has the specimen's letter
there. The coefficients are fitted on builds of simulated maps by `scripts/calibrate_confidence.py`.
"""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import special

from topmast_core.structure.model import Model
from topmast_core.tracing.readings import Readings
from topmast_scorer.daq import window_mean
from topmast_scorer.identity import judge_identity, tolerant_evidence
from topmast_scorer.register import IN_REGISTER, register_posterior
from topmast_scorer.sequence_check import SequenceCheck
from topmast_scorer.support import judge_support

COEFFICIENTS = Path(__file__).with_name("confidence.json")
NAMED = 0.9  # the confidence from which `model_confident.cif` names a residue
KEPT = 0.8  # the backbone confidence from which it keeps one
REAL_MAP_TEMPER = 0.7  # the fit has seen only simulated maps, and is too sure of real ones
# The support for a stretch and its chain bounds a residue's log odds. So much comes by chance.
CHANCE_SUPPORT, SUPPORT_PER_LOG_ODDS = 6.0, 2.5


@dataclass(frozen=True)
class Confidence:
    """Each is (residues,)."""

    right: np.ndarray  # the chance of being the right amino acid within 3 Å
    backbone: np.ndarray  # the chance that any residue's Cα is so near
    sequence: SequenceCheck


def evidence_of(model: Model, readings: Readings) -> tuple[dict[str, np.ndarray], SequenceCheck]:
    """What confidence is judged by, each (residues,); more of any is never a worse sign.

    The check that comes with it still takes every residue to be in its place.
    """
    rows, starts = np.arange(len(model.codes)), model.starts
    identity = judge_identity(model, readings)
    log_odds = tolerant_evidence(readings, identity.share)
    in_register = register_posterior(model, log_odds)[:, IN_REGISTER]
    support = judge_support(model, readings, log_odds)
    stretch = np.cumsum(starts) - 1
    before, length = rows - np.flatnonzero(starts)[stretch], np.bincount(stretch)[stretch]
    evidence = {
        "constant": np.ones(len(rows)),
        "register": special.logit(np.clip(in_register, 0.02, 0.9999)),
        "letter": support.letter,
        "letter_over_9": np.minimum(window_mean(model, support.letter, 9), 1.2),
        "letter_over_41": np.minimum(window_mean(model, support.letter, 41), 1.2),
        "frame": support.frame,
        "frame_over_7": window_mean(model, support.frame, 7),
        "sureness_over_19": window_mean(model, np.clip(readings.right, -4, 6), 19),
        "near_ca": np.clip(readings.near_anchor, -4, 5),
        "links_over_5": window_mean(model, np.where(starts, -2, support.link), 5),
        "from_end": np.log1p(np.minimum(np.minimum(before, length - 1 - before), 15)),
        "net_over_21": np.minimum(window_mean(model, support.net, 21), 1.0),
        "stretch_support": np.sqrt(np.clip(np.bincount(stretch, support.net)[stretch], 0, 60)),
        "run_support": np.sqrt(np.clip(support.run, 0, 60)),
        "chain_support": np.sqrt(np.clip(support.chain, 0, 40)),
    }
    return evidence, SequenceCheck(
        in_place=np.ones(len(rows)),
        same_letter=identity.same_letter,
        identity=np.where(identity.of_relative, identity.share, np.nan),
        support=support.chain,
        legibility=support.expected + support.frame,
    )


def confidences(model: Model, readings: Readings) -> Confidence:
    evidence, check = evidence_of(model, readings)
    fitted = json.loads(COEFFICIENTS.read_text())[model.polymer_name]
    in_place, backbone = (
        np.sum([weight * evidence[name] for name, weight in fitted[what].items()], axis=0)
        for what in ("in_place", "backbone")
    )
    # Builds rarely have clear backbone in the wrong register, or a sequence with a long part that
    # is not in the map, so the fit underrates those faults.
    own_support = np.maximum(evidence["stretch_support"], evidence["run_support"]) ** 2
    supported = (np.minimum(own_support, check.support) - CHANCE_SUPPORT) / SUPPORT_PER_LOG_ODDS
    limits = [REAL_MAP_TEMPER * in_place, backbone, evidence["register"], supported]
    in_place = special.expit(np.min(limits, axis=0))
    named = is_given(model) & (model.codes != model.polymer.unknown)
    # A guessed name has no sequence behind it, so it is only as sure as its own side chain.
    own = np.pad(np.exp(readings.letter_log_probability), ((0, 0), (0, 1)))
    guessed = special.expit(backbone) * own[np.arange(len(own)), model.codes]
    return Confidence(
        right=np.where(named, in_place * check.same_letter, guessed),
        backbone=special.expit(backbone),
        sequence=check.replace(in_place=in_place),
    )


def is_given(model: Model) -> np.ndarray:
    """(residues,) whether each belongs to a sequence that was given."""
    given = np.array([entity.given for entity in model.entities], bool)
    return given[model.chain_entity][model.chain]
