"""A first look at the fullest parts of a map: its hand, and its resolution."""

from typing import Literal

import numpy as np
from scipy import ndimage

from topmast_core.execution.threads import map_in_threads
from topmast_core.maps.density import DensityMap
from topmast_core.results.survey import Survey
from topmast_core.stage import give_notice
from topmast_detector.detection import detect
from topmast_detector.frame_reading import read
from topmast_detector.growth import settle
from topmast_detector.nucleotide_search import SURE, find_nucleotides
from topmast_detector.preparation import SAMPLE_SIDE, fullest_corners
from topmast_detector.tiles import cut_tile

MOST_SAMPLES = 4
FRAMES_PER_SAMPLE = 256
HEARD_SHARE = 0.5  # of those frames, the likeliest to be at a Cα
NUCLEOTIDE_WEIGHT = 1.5  # that of the three amino acids which would fill its place
# Each is a difference between the two hands in the mean log odds of being mirrored.
OBVIOUS = 6.0  # no further sample is needed
DECISIVE = 1.5


def survey(
    prepared: DensityMap, *, hand: Literal["auto", "keep", "flip"], resolution: float | None = None
) -> Survey:
    """Reads samples of the map as they are and mirrored, and sees which looks less mirrored."""
    seen: list[np.ndarray] = []
    for corner in fullest_corners(prepared, MOST_SAMPLES):
        sample = cut_tile(prepared.values, corner, corner + SAMPLE_SIDE)
        seen.append(np.array(map_in_threads(_look, [sample, sample[:, :, ::-1]])))
        totals = np.sum(seen, axis=0)
        evidence, judged = _hand_evidence(totals), totals[:, 2] + totals[:, 4]
        judged /= np.maximum(totals[:, 0] + totals[:, 3], 1e-9)
        if abs(evidence) > OBVIOUS:
            break
    verdict = "undecided" if abs(evidence) < DECISIVE else "right" if evidence > 0 else "wrong"
    flipped = hand == "flip" or (hand == "auto" and verdict == "wrong")
    if flipped:
        cause = (
            "THE MAP HAS THE WRONG HAND" if verdict == "wrong" else "The map is flipped as asked"
        )
        give_notice(f"{cause}: the model is built in map_flipped.mrc, which is mirrored in z.")
    if verdict == "undecided":
        give_notice("The map is too unclear to tell whether its hand is right.")
    elif flipped == (verdict == "right"):
        give_notice("THE MODEL IS BUILT IN WHAT LOOKS LIKE THE WRONG HAND, as was asked for.")
    return Survey(
        hand=verdict,
        hand_evidence=round(evidence, 2),
        flipped=flipped,
        resolution=resolution or round(float(judged[int(flipped)]), 1),
    )


def _hand_evidence(totals: np.ndarray) -> float:
    """Positive if the first of (2 hands, 5) sums of `_look` is the right hand."""
    mirrored = totals[:, 1] / np.maximum(totals[:, 0], 1e-9)
    amino_acids, nucleotides = totals[:, 0].max(), totals[:, 3]
    # Nucleotides are hardly found at all in the wrong hand.
    by_nucleotides = 2 * OBVIOUS * -np.diff(nucleotides)[0] / (nucleotides.sum() + 1e-9)
    share = nucleotides.max() / (nucleotides.max() + amino_acids + 1e-9)
    return float((1 - share) * (mirrored[1] - mirrored[0]) + share * by_nucleotides)


def _look(sample: np.ndarray) -> np.ndarray:
    """(5,) the weight of the amino acids, and their weighted sums of the log odds of being
    mirrored and of resolution; then the weight of the nucleotides, and their sum of resolution.
    """
    density = DensityMap(values=sample, origin=np.zeros(3), voxel_size=np.ones(3))
    found = detect(density)
    heat = np.zeros(found.ca_voxels.max(axis=0, initial=0) + 1, np.float32)
    heat[tuple(found.ca_voxels.T)] = found.ca_probability
    peaks = (
        found.ca_probability * (ndimage.maximum_filter(heat, 3) == heat)[tuple(found.ca_voxels.T)]
    )
    best = np.argsort(-peaks, kind="stable")[: min(FRAMES_PER_SAMPLE, np.count_nonzero(peaks))]
    readings = settle(density, found.ca_landmarks[best, :3], passes=3, read=read)
    heard = np.argsort(-readings.near_anchor, kind="stable")[: int(HEARD_SHARE * len(best))]
    weights = peaks[best[heard]]
    bases = find_nucleotides(density, found, rounds=2, sweeps=1)
    sure = NUCLEOTIDE_WEIGHT * (bases.right > SURE)
    return np.array(
        [weights.sum(), weights @ readings.mirrored[heard], weights @ readings.resolution[heard],
         sure.sum(), sure @ bases.resolution]
    )  # fmt: skip
