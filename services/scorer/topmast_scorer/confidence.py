"""Confidence: the chance that a residue is right, from a logistic regression on its evidence.

The coefficients are fitted on builds of simulated maps by `scripts/calibrate_confidence.py`.
"""

import json
from pathlib import Path

import numpy as np
from scipy import special

from topmast_core.amino_acids import UNKNOWN
from topmast_core.detection import Readings
from topmast_core.evidence import amino_evidence, link_evidence
from topmast_core.model import Model
from topmast_scorer.daq import window_mean
from topmast_scorer.register import IN_REGISTER, register_posterior

COEFFICIENTS = Path(__file__).with_name("confidence.json")
NAMED = 0.8  # the confidence from which `model_confident.cif` names a residue
KEPT = 0.8  # the backbone confidence from which it keeps one


def evidence_of(model: Model, readings: Readings) -> dict[str, np.ndarray]:
    """What confidence is judged by, each (residues,). More of any is never a worse sign."""
    rows = np.arange(len(model.codes))
    in_register = register_posterior(model, readings)[:, IN_REGISTER]
    amino = amino_evidence(readings)[rows, model.codes]
    frame = np.maximum(special.log_expit(readings.right), -4)
    starts = model.starts
    links = np.where(starts, -2, np.maximum(link_evidence(readings, rows - 1, rows), -4))
    stretch = np.cumsum(starts) - 1
    before, length = rows - np.flatnonzero(starts)[stretch], np.bincount(stretch)[stretch]
    return {
        "constant": np.ones(len(rows)),
        "register": special.logit(np.clip(in_register, 0.02, 0.9999)),
        "amino_acid": amino,
        "amino_acid_over_9": np.minimum(window_mean(model, amino, 9), 1.2),
        "amino_acid_over_41": np.minimum(window_mean(model, amino, 41), 1.2),
        "frame": frame,
        "frame_over_7": window_mean(model, frame, 7),
        "sureness_over_19": window_mean(model, np.clip(readings.right, -4, 6), 19),
        "near_ca": np.clip(readings.near_ca, -4, 5),
        "links_over_5": window_mean(model, links, 5),
        "from_end": np.log1p(np.minimum(np.minimum(before, length - 1 - before), 15)),
        "stretch_length": np.log(np.minimum(length, 150)),
        "stretch_amino_acids": np.clip(np.bincount(stretch, amino)[stretch], 0, 50) / 10,
    }


def confidences(model: Model, readings: Readings) -> tuple[np.ndarray, np.ndarray]:
    """(residues,) the chances of being the right amino acid within 3 Å, and of any Cα so near."""
    evidence, fitted = evidence_of(model, readings), json.loads(COEFFICIENTS.read_text())
    right, backbone = (
        special.expit(sum(weight * evidence[name] for name, weight in fitted[what].items()))
        for what in ("residue", "backbone")
    )
    # Builds rarely have clear backbone in the wrong register, so the fit underrates that fault.
    right = np.minimum(right, special.expit(evidence["register"]))
    # A guessed name has no sequence behind it, so it is only as sure as its own side chain.
    given = np.array([protein.given for protein in model.proteins])[model.chain_protein][
        model.chain
    ]
    own = np.pad(np.exp(readings.amino_log_probability), ((0, 0), (0, 1)))
    guessed = backbone * own[np.arange(len(own)), model.codes]
    return np.where(
        given & (model.codes != UNKNOWN), np.minimum(right, backbone), guessed
    ), backbone
