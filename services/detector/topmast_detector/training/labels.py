"""The truth about a crop, in the terms that the networks predict."""

import numpy as np

from topmast_core.chemistry.amino_acids import O
from topmast_core.tracing.readings import BACKBONE, FOURTH_ATOM, LANDMARKS, NEXT, PREVIOUS
from topmast_detector.training.crops import Crop


def true_landmarks(crop: Crop) -> np.ndarray:
    """(residues, LANDMARKS, 3) Å; NaN for an absent atom or neighbour."""
    landmarks = np.full((len(crop.codes), LANDMARKS, 3), np.nan, np.float32)
    backbones = crop.atoms[:, BACKBONE]
    landmarks[:, BACKBONE] = backbones
    landmarks[:, FOURTH_ATOM] = crop.atoms[:, O]
    joined = np.flatnonzero(crop.bonded)
    landmarks[joined, NEXT] = backbones[joined + 1]
    landmarks[joined + 1, PREVIOUS] = backbones[joined]
    return landmarks
