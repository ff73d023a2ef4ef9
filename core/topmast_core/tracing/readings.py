"""What the detector tells the other services."""

from typing import Annotated, Self, TypedDict

import numpy as np
from pydantic import model_validator

from topmast_core.chemistry.polymer import ANCHOR, OfPolymer
from topmast_core.record import Shape

# The atoms that are located for each residue: its traced ones, then its neighbours' frames.
LANDMARKS = 10
BACKBONE, FOURTH_ATOM, PREVIOUS, NEXT = slice(0, 3), 3, slice(4, 7), slice(7, 10)
PARTS = (BACKBONE, PREVIOUS, NEXT)


class DetectionFacts(TypedDict):
    nucleic_cells: int


class Detection(OfPolymer):
    """The grid network's findings, kept only for the 1 Å voxels where it found something."""

    origin: Annotated[np.ndarray, Shape("3", np.float64)]  # Å, of voxel (0, 0, 0)
    ca_voxels: Annotated[np.ndarray, Shape("anchors 3", np.int16)]
    ca_probability: Annotated[np.ndarray, Shape("anchors")]
    # The frame atoms, previous anchor and next anchor of the residue at each of those voxels, in Å.
    ca_landmarks: Annotated[np.ndarray, Shape("anchors 5 3")]
    backbone_voxels: Annotated[np.ndarray, Shape("backbone 3", np.int16)]
    backbone_probability: Annotated[np.ndarray, Shape("backbone", np.float16)]  # of frame atoms
    nucleic_cells: Annotated[np.ndarray, Shape("nucleic 3")]  # in voxels: centres in RNA or DNA

    def facts(self) -> DetectionFacts:
        return {"nucleic_cells": len(self.nucleic_cells)}


class Frames(OfPolymer):
    """Places to read the density at."""

    backbones: Annotated[np.ndarray, Shape("residues 3 3")]  # frame atoms, in Å


class Readings(OfPolymer):
    """What the residue network makes of the density in each of some frames."""

    landmarks: Annotated[np.ndarray, Shape("residues 10 3")]  # Å; see BACKBONE and its kin
    errors: Annotated[np.ndarray, Shape("residues 3")]  # expected, in Å, for each of PARTS
    letter_log_probability: Annotated[np.ndarray, Shape("residues letters")]
    right: Annotated[np.ndarray, Shape("residues")]  # log odds that the frame is a residue's
    near_anchor: Annotated[np.ndarray, Shape("residues")]  # log odds of any anchor within 1.6 Å
    nucleic: Annotated[np.ndarray, Shape("residues")]  # log odds that it lies in RNA or DNA
    mirrored: Annotated[np.ndarray, Shape("residues")]  # log odds of the wrong hand
    resolution: Annotated[np.ndarray, Shape("residues")]  # Å, judged locally

    @model_validator(mode="after")
    def _has_its_polymers_letters(self) -> Self:
        if self.letter_log_probability.shape[1] != len(self.polymer.letters):
            raise ValueError(f"{self.polymer_name} has {len(self.polymer.letters)} letters")
        return self

    @property
    def backbones(self) -> np.ndarray:
        """(residues, 3, 3) frame atoms, in Å."""
        return self.landmarks[:, BACKBONE]

    @property
    def anchors(self) -> np.ndarray:
        """(residues, 3) Å."""
        return self.landmarks[:, ANCHOR]

    @property
    def letter_log_odds(self) -> np.ndarray:
        """(residues, codes) against the natural frequencies; 0 for the unknown letter."""
        odds = self.letter_log_probability - np.log(self.polymer.frequencies, dtype=np.float32)
        return np.pad(odds, ((0, 0), (0, 1)))
