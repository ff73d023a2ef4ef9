"""From dense points to candidate residues.

Each point is settled into a frame by the residue network, forwards and backwards. Every likely
residue then proposes its two neighbours, and those theirs, so that chains grow through stretches
that the grid network missed. Candidates may contradict each other; the tracer chooses.
"""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from scipy.spatial import KDTree

from topmast_core.algorithms.geometry import CA_STEP, frame_angle, frame_axes
from topmast_core.algorithms.mean_shift import absorb
from topmast_core.maps.density import DensityMap
from topmast_core.stage import report_progress
from topmast_core.structure.model import Model
from topmast_core.tracing.readings import BACKBONE, NEXT, PREVIOUS, Frames, Readings
from topmast_detector.frame_reading import read
from topmast_detector.legibility import legible

Read = TypeVar("Read", bound=Readings)
Reader = Callable[[DensityMap, np.ndarray], Read]  # of (n, 3, 3) frames of one polymer

# Within these, two frames are one candidate: a share of the polymer's step, and degrees.
SAME_SHARE, SAME_ANGLE = 1.0 / CA_STEP, 35.0
LEAST_KEPT = -2.0  # log odds of being right
LEAST_GROWING = -1.0
MOST_PER_SEED = 4  # in featureless density, frames would otherwise settle everywhere
CERTAIN = 3.0  # such a residue is not tried backwards


def find_residues(prepared: DensityMap, seeds: Frames, *, rounds: int) -> Readings:
    """Step 1, second half: candidate residues, grown for up to `rounds` steps from the seeds."""
    found = settle(prepared, seeds.backbones, passes=3, read=read)
    found = found.select("residues", legible(found.anchors, distinct(found)))
    doubtful = found.backbones[(found.right < CERTAIN) & (found.near_anchor > LEAST_KEPT)]
    backwards = settle(prepared, doubtful[:, ::-1], passes=3, read=read)
    found = distinct(found.join("residues", backwards))
    found = grow(prepared, found, found, rounds, read)
    likeliest = np.argsort(-found.right, kind="stable")[: MOST_PER_SEED * len(seeds.backbones)]
    return distinct(read(prepared, found.backbones[np.sort(likeliest)], carefully=True))


def reread(prepared: DensityMap, found: Readings, model: Model, *, rounds: int) -> Readings:
    """The candidates, joined by a refined model's residues and what grows from those.

    Refinement has made the model's frames agree with their neighbours, so they read better than
    frames that were settled one by one, and they replace the candidates that they resemble.
    """
    built = read(prepared, model.atoms[:, BACKBONE], carefully=True)
    landmarks = built.landmarks.copy()
    landmarks[:, BACKBONE] = (landmarks[:, BACKBONE] + model.atoms[:, BACKBONE]) / 2
    built = distinct(built.replace(landmarks=landmarks))
    others = found.select("residues", unlike(found.backbones, built))
    return grow(prepared, built.join("residues", others), built, rounds, read)


def grow(prepared: DensityMap, found: Read, fresh: Read, rounds: int, read: Reader[Read]) -> Read:
    """`found`, and the new neighbours that `fresh` residues lead to."""
    for done in range(rounds):
        report_progress((done + 1) / (rounds + 2))
        growing = fresh.landmarks[fresh.right > LEAST_GROWING]
        proposed = np.concatenate([growing[:, NEXT], growing[:, PREVIOUS]])
        proposed = proposed[unlike(proposed, found, 0.6)]
        if not len(proposed):
            break
        fresh = distinct(settle(prepared, proposed, passes=2, read=read))
        fresh = fresh.select("residues", unlike(fresh.backbones, found))
        found = found.join("residues", fresh)
    return found


def settle(prepared: DensityMap, backbones: np.ndarray, passes: int, read: Reader[Read]) -> Read:
    """Readings after the network has corrected (n, 3, 3) frames so many times."""
    for _ in range(passes):
        readings = read(prepared, backbones)
        backbones = readings.backbones
    return readings


def _alike(first: np.ndarray, known: Readings, tolerance: float = 1.0) -> np.ndarray:
    """(pairs, 2) indices of the (n, 3, 3) frames and the readings that are one candidate."""
    second, distance = known.backbones, SAME_SHARE * known.polymer.spacing.step
    near = KDTree(first[:, 1]).sparse_distance_matrix(
        KDTree(second[:, 1]), tolerance * distance, output_type="ndarray"
    )
    angles = frame_angle(frame_axes(first)[near["i"]], frame_axes(second)[near["j"]])
    return np.stack([near["i"], near["j"]], axis=1)[angles < tolerance * SAME_ANGLE]


def unlike(frames: np.ndarray, known: Readings, tolerance: float = 1.0) -> np.ndarray:
    return ~np.isin(np.arange(len(frames)), _alike(frames, known, tolerance)[:, 0])


def distinct(readings: Read) -> Read:
    """The likely readings, and of those that are alike only the likeliest."""
    readings = readings.select("residues", readings.right > LEAST_KEPT)
    pairs = _alike(readings.backbones, readings)
    keepers = absorb(pairs[pairs[:, 0] < pairs[:, 1]], readings.right)
    return readings.select("residues", np.unique(keepers))
