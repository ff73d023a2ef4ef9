"""What a base's partner says of it. Pairs tell registers apart where single bases cannot."""

import numpy as np
from scipy import special
from scipy.spatial import KDTree

from topmast_core.chemistry.polymer import ANCHOR
from topmast_core.structure.model import Model
from topmast_core.tracing.nucleotide_readings import NucleotideReadings

# (A, C, G, U, N of the partner; A, C, G, U) about how often each base lies opposite.
OPPOSITE = np.array(
    [
        [0.02, 0.02, 0.02, 0.94],
        [0.02, 0.02, 0.94, 0.02],
        [0.02, 0.85, 0.02, 0.11],
        [0.72, 0.02, 0.24, 0.02],
        [0.25, 0.25, 0.25, 0.25],
    ]
)
PARTNER_REACH = 3.5  # Å from where the network expects the partner's C4′
SHARE = 0.5  # of a pair's evidence, since it is counted at both ends


def with_partners(readings: NucleotideReadings, model: Model) -> NucleotideReadings:
    """With each base likelier to complement the one that `model` has in its partner's place."""
    polymer, expected = readings.polymer, readings.partner[:, ANCHOR]
    partner = KDTree(model.anchors).query(expected, distance_upper_bound=PARTNER_REACH)[1]
    codes = np.append(model.codes, polymer.unknown)[partner]
    paired = (special.expit(readings.paired) * (codes != polymer.unknown))[:, None]
    odds = 1 - paired + paired * OPPOSITE[codes] / polymer.frequencies
    joint = readings.letter_log_probability + SHARE * np.log(odds)
    return readings.replace(letter_log_probability=special.log_softmax(joint, axis=1))
