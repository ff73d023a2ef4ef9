"""Step 6, VESPER: rotations are enumerated, and for each all translations are scored by FFT."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from scipy import fft
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from topmast_core.algorithms.mean_shift import absorb
from topmast_core.chemistry.amino_acids import CA, CB
from topmast_core.execution.threads import map_in_threads
from topmast_core.maps.density import DensityMap
from topmast_core.maps.shift_vectors import blur_atoms
from topmast_fitter.field import COARSE_BANDWIDTH, Field
from topmast_fitter.poses import Poses, refine

RESOLUTIONS = (5.0, 6.0, 7.0)  # Å, to which the model is blurred
ROTATIONS = 500  # for each resolution; together they are about 21° apart
SEARCH_SPACING = 3.0  # Å
USUAL_RADIUS = 20.0  # Å of gyration; a larger body is searched for on a coarser scale
PEAKS, PEAKS_PER_COPY = 150, 15  # refined for each resolution, and more if many copies could fit
PEAK_SHARE = 0.75  # of a rotation's highest peak, that its others must reach
POLISHED_SHARE = 0.1  # of the refined peaks, which go on to the fine field
RESIDUE_VOLUME = 135.0  # Å³
MOST_POINTS = 4000  # of a body; more add nothing to a rigid fit
DISTINCT = 3.0  # Å of RMSD between two poses
DECOYS = 64
SIGNIFICANT = 8.0  # standard deviations above the decoys


@dataclass(frozen=True)
class Body:
    """Residues that move as one. Each array is (points, 3), in Å."""

    anchors: np.ndarray
    coarse: np.ndarray  # Cα and Cβ
    fine: np.ndarray  # backbone and Cβ, which are right in a homologue too

    @classmethod
    def of(cls, atoms: np.ndarray) -> Self:
        """From (residues, slots, 3) atoms, NaN where absent."""
        coarse, fine = (
            part[~np.isnan(part[..., 0])] for part in (atoms[:, [CA, CB]], atoms[:, : CB + 1])
        )
        return cls(
            atoms[:, CA], *(part[:: 1 + len(part) // MOST_POINTS] for part in (coarse, fine))
        )

    @property
    def centre(self) -> np.ndarray:
        return self.anchors.mean(axis=0, dtype=float)


def search(field: Field, body: Body, free: np.ndarray | None = None) -> Poses:
    """Likely poses, refined on the coarse field. `free` marks the voxels that a body may fill."""
    arms = body.coarse - body.centre
    scale = max(np.sqrt(np.square(arms).sum(axis=1).mean()) / USUAL_RADIUS, 1)
    target = field.convergence(scale * COARSE_BANDWIDTH) if scale > 1 else field.coarse
    room = field.envelope.values > 0.5 if free is None else free
    if not room.any():
        return Poses.of([])
    filled = np.argwhere(room)
    within = target if free is None else target.replace(values=target.values * free)
    within = within.cropped(filled.min(axis=0) - 2, filled.max(axis=0) + 3)
    copies = len(filled) * target.voxel_size.prod() / (RESIDUE_VOLUME * len(body.anchors))
    count = PEAKS + int(PEAKS_PER_COPY * copies)

    scan = partial(_scan, within.resampled(scale * SEARCH_SPACING), arms, count)
    rotations = even_rotations(len(RESOLUTIONS) * ROTATIONS)
    first, *others = map_in_threads(
        lambda n: scan(scale * RESOLUTIONS[n], rotations[n :: len(RESOLUTIONS)]),
        range(len(RESOLUTIONS)),
    )
    peaks = first.join("poses", *others)
    poses = peaks.replace(shift=peaks.shift - body.centre @ peaks.rotation)
    if scale > 1:
        poses = refine(target, body.coarse, poses)
    poses = distinct(body, refine(field.coarse, body.coarse, poses))
    return poses.best(int(POLISHED_SHARE * len(RESOLUTIONS) * count))


def _scan(
    target: DensityMap, arms: np.ndarray, count: int, resolution: float, rotations: np.ndarray
) -> Poses:
    """The best `count` peaks, as poses of (n, 3) points that are centred on the origin."""
    spacing = target.voxel_size[0]
    across = 2 * np.percentile(np.linalg.norm(arms, axis=1), 90) / spacing
    shape = [
        fft.next_fast_len(int(max(side, across)) + 1, real=True) for side in target.values.shape
    ]
    middle = np.array(shape) // 2
    empty = target.replace(values=np.zeros(shape), origin=-middle * spacing)
    spectrum = fft.rfftn(target.values, shape)
    turns, places, heights = [], [], []
    for turn, rotation in enumerate(rotations):
        probe = fft.rfftn(blur_atoms(arms @ rotation, empty, resolution).values)
        sums = fft.irfftn(spectrum * probe.conj(), shape, overwrite_x=True)
        places.append(_peaks(sums))
        heights.append(sums.ravel()[places[-1]])
        turns.append(np.full(len(places[-1]), turn))
    scores = np.concatenate(heights)
    best = np.argsort(-scores, kind="stable")[:count]
    voxels = np.column_stack(np.unravel_index(np.concatenate(places)[best], shape))
    shifts = target.to_points((voxels + middle) % shape)
    return Poses(rotation=rotations[np.concatenate(turns)[best]], shift=shifts, score=scores[best])


def _peaks(sums: np.ndarray) -> np.ndarray:
    """Flat indices of the high local maxima: in a filament, one rotation fits several copies."""
    flat = sums.ravel()
    high = np.flatnonzero(flat > PEAK_SHARE * flat.max())
    steps = np.array([1, sums.shape[2], sums[0].size])
    around = flat.take(high + np.concatenate([steps, -steps])[:, None], mode="wrap")
    return high[flat[high] >= around.max(axis=0)]


def even_rotations(count: int) -> np.ndarray:
    """(count, 3, 3) spread evenly, by Alexa's super-Fibonacci spiral."""
    steps = np.arange(count) + 0.5
    first, second = 2 * np.pi * steps / np.sqrt(2), 2 * np.pi * steps / 1.533751168755204
    near, far = np.sqrt(steps / count), np.sqrt(1 - steps / count)
    parts = [near * np.sin(first), near * np.cos(first), far * np.sin(second), far * np.cos(second)]
    return Rotation.from_quat(np.column_stack(parts)).as_matrix()


def distinct(body: Body, poses: Poses) -> Poses:
    """Best first, and of poses that are alike only the best."""
    arms = body.anchors - body.centre
    _, spreads, axes = np.linalg.svd(arms, full_matrices=False)
    # Distances between these keys are the RMSDs between the poses.
    turned = (spreads[:, None] * axes / np.sqrt(len(arms))) @ poses.rotation
    keys = np.concatenate([turned, poses.apply(body.centre[None])], axis=1)
    keys = keys.reshape(len(keys), 3 * (len(axes) + 1))
    alike = KDTree(keys).query_pairs(DISTINCT, output_type="ndarray")
    return poses.select("poses", np.unique(absorb(alike, poses.score))).best(len(keys))


def judge(field: Field, body: Body, poses: Poses) -> Poses:
    """Distinct poses, refined to the end and scored in standard deviations above wrong ones.

    The decoys are the body's mirror image, turned every way in the same places and refined alike.
    """
    if not len(poses.score):
        return poses
    poses = distinct(body, refine(field.fine, body.fine, refine(field.coarse, body.coarse, poses)))
    places = np.resize(poses.apply(body.centre[None]), (DECOYS, 3))
    decoys = Poses(rotation=even_rotations(DECOYS), shift=places, score=np.zeros(DECOYS))
    decoys = refine(field.coarse, body.centre - body.coarse, decoys)
    wrong = refine(field.fine, body.centre - body.fine, decoys).score
    return poses.replace(score=(poses.score - np.median(wrong)) / max(wrong.std(), 1e-6))
