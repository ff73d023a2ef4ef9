"""Letting the map judge fragments that were proposed from elsewhere: a prediction, or a copy."""

import numpy as np

from topmast_core.detection import Readings
from topmast_core.evidence import residue_evidence
from topmast_core.fragments import Fragments
from topmast_core.sequences import Sequences

CONFIRMING_SHIFT = 1.6  # Å; a reading that settles further off is of some other residue
WORST_EVIDENCE = -2.0  # log odds; one residue in weak density does not refute its whole stretch


def weigh(sequences: Sequences, proposals: Fragments, readings: Readings) -> Fragments:
    """Proposals, whose scores are prior log odds, with the evidence of their readings added.

    A residue moves to where it was read if the network is sure of it there.
    """
    evidence = residue_evidence(readings)[
        np.arange(len(proposals.score)), proposals.codes(sequences)
    ]
    confirmed = np.linalg.norm(readings.cas - proposals.cas, axis=1) < CONFIRMING_SHIFT
    moves = confirmed & (readings.right > 0)
    return proposals.replace(
        atoms=np.where(moves[:, None, None], readings.landmarks[:, :4], proposals.atoms),
        score=proposals.score
        + np.where(confirmed, np.maximum(evidence, WORST_EVIDENCE), WORST_EVIDENCE),
    )
