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
from topmast_detector.preparation import SAMPLE_SIDE, fullest_corners
from topmast_detector.tiles import cut_tile

MOST_SAMPLES = 4
FRAMES_PER_SAMPLE = 256
HEARD_SHARE = 0.5  # of those frames, the likeliest to be at a Cα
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
        mirrored, judged = totals[:, 1:].T / np.maximum(totals[:, 0], 1e-9)
        evidence = float(mirrored[1] - mirrored[0])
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


def _look(sample: np.ndarray) -> np.ndarray:
    """(3,) a weight, and with it the sums of the log odds of being mirrored and of resolution."""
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
    return np.array(
        [weights.sum(), weights @ readings.mirrored[heard], weights @ readings.resolution[heard]]
    )
