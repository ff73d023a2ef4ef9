"""What the residue network is trained on, and how its errors are counted."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor
from torch.nn import functional

from topmast_core.algorithms.geometry import frame_angle, frame_axes, to_residue_frame
from topmast_core.chemistry.amino_acids import CA
from topmast_core.tracing.readings import BACKBONE, FOURTH_ATOM, NEXT, PARTS, PREVIOUS
from topmast_detector.outputs import RESIDUE, RESIDUE_LAYOUT, TYPICAL_LANDMARKS, TYPICAL_RESOLUTION
from topmast_detector.residue_network import ResidueNetwork
from topmast_detector.training.crops import EMPTY_SHARE, draw_entry, empty_crop, make_crop
from topmast_detector.training.entry import Entry
from topmast_detector.training.frames import (
    FramedCrop,
    as_tensors,
    perturb,
    read,
    scatter,
    with_recycled,
)
from topmast_detector.training.labels import true_landmarks

CROP_SIZE = 54  # Å
MARGIN = 8  # Å; a frame nearer than this to the crop's edge would read past it
FRAMES_PER_BATCH = 3072
FRAMES_PER_CROP = 256
MIRRORED_SHARE = 0.06  # of crops
UNREADABLE = 5.4  # Å; past it most frames are made wrong, or any blur would pass for protein
FEWEST_RESIDUES = 20  # with fewer, a crop is barren: it only teaches what is not protein
BARREN_FRAMES = 64
RECYCLED_SHARE = 0.3  # of frames: these are moved by the network before it is trained on them
RIGHT_DISTANCE, RIGHT_ANGLE = 1.6, 50.0  # Å and degrees within which a frame counts as right
NUCLEIC_DISTANCE = 2.5  # Å from a Cα to the RNA or DNA that it would be built into
REACH_DISTANCE, REACH_ANGLE = 2.2, 75.0  # within which the network is taught to correct one


@dataclass(frozen=True)
class Scene(FramedCrop):
    landmarks: np.ndarray  # (residues, LANDMARKS, 3)
    codes: np.ndarray  # (residues,)
    nucleic_atoms: np.ndarray  # (atoms, 3)
    resolution: float
    mirrored: bool


Batch = list[Scene]


def _make_scene(entry: Entry, rng: np.random.Generator) -> Scene | None:
    crop = make_crop(entry, CROP_SIZE, rng)
    density, landmarks, others = crop.density, true_landmarks(crop), crop.other_atoms
    whole = ~np.isnan(landmarks[:, BACKBONE]).any(axis=(1, 2))
    landmarks, codes = landmarks[whole], crop.codes[whole]
    if mirrored := rng.random() < MIRRORED_SHARE:
        density = density[::-1].copy()
        for points in (landmarks, others):
            points[..., 0] = CROP_SIZE - 1 - points[..., 0]

    def central(points: np.ndarray) -> np.ndarray:
        return (np.abs(points - (CROP_SIZE - 1) / 2) < CROP_SIZE / 2 - MARGIN).all(axis=1)

    backbones, near = landmarks[central(landmarks[:, CA])][:, BACKBONE], others[central(others)]
    if len(backbones) < FEWEST_RESIDUES:
        if not len(landmarks) or mirrored:
            return None
        centres = rng.uniform(MARGIN, CROP_SIZE - MARGIN, (BARREN_FRAMES, 3))
        centres = rng.permutation(np.concatenate([near, centres]))[:BARREN_FRAMES]
        starts = scatter(centres, rng).astype(np.float32)
        return Scene(
            density, starts[:0], starts, rng.choice(3, (2, BARREN_FRAMES), p=[0.8, 0.1, 0.1]),
            landmarks, codes, others[crop.nucleic], crop.resolution, False,
        )  # fmt: skip
    count = min(FRAMES_PER_CROP, int(1.5 * len(backbones)))
    chosen = backbones[np.resize(rng.permutation(len(backbones)), count)]
    recycled = rng.random(count) < RECYCLED_SHARE
    # What each frame starts as: nearly right, far off, backwards, anyhow, or anywhere.
    wild = recycled | (crop.resolution > UNREADABLE)
    odds = np.where(wild[:, None], [0.17, 0.36, 0.55, 0.7], [0.8, 0.93, 0.95, 0.98])
    kind = (rng.random((count, 1)) > odds).sum(axis=1)
    chosen[kind == 2] = chosen[kind == 2, ::-1]
    frames = np.where(
        (kind == 0)[:, None, None], perturb(chosen, 0.35, 10, rng), perturb(chosen, 0.7, 26, rng)
    )
    anywhere = rng.uniform(MARGIN, CROP_SIZE - MARGIN, (count, 3))
    centres = np.where((kind == 4)[:, None], anywhere, chosen[:, CA])
    if len(near):
        foreign = rng.random(count) < min(len(near) / 600, 0.6) * np.where(recycled, 1, 0.3)
        centres[foreign] = near[rng.integers(len(near), size=foreign.sum())]
        kind[foreign] = 3
    frames = np.where((kind >= 3)[:, None, None], scatter(centres, rng), frames)
    moves = np.zeros((2, recycled.sum()), int)
    moves[0] = rng.integers(3, size=recycled.sum()) * (kind[recycled] == 0)
    moves[1] = rng.choice(3, recycled.sum(), p=[0.8, 0.1, 0.1])
    frames = frames.astype(np.float32)
    if rng.random() < EMPTY_SHARE:
        density, mirrored = empty_crop(CROP_SIZE, rng).density, False
        landmarks, others = landmarks + 2 * CROP_SIZE, others + 2 * CROP_SIZE  # out of sight
    return Scene(
        density, frames[~recycled], frames[recycled], moves,
        landmarks, codes, others[crop.nucleic], crop.resolution, mirrored,
    )  # fmt: skip


def make_batch(entries: list[Entry], rng: np.random.Generator, scale: int) -> Batch:
    scenes: list[Scene] = []
    while sum(len(s.frames) + len(s.starts) for s in scenes) < FRAMES_PER_BATCH * scale:
        if scene := _make_scene(draw_entry(entries, rng), rng):
            scenes.append(scene)
    return scenes


def _label(scene: Scene, frames: np.ndarray) -> dict[str, np.ndarray]:
    distance, nearest = KDTree(scene.landmarks[:, CA]).query(frames[:, CA])
    truth = scene.landmarks[nearest]
    angle = frame_angle(frame_axes(frames), frame_axes(truth[:, BACKBONE]))
    offsets = to_residue_frame(truth, frames) - TYPICAL_LANDMARKS
    offsets[(distance > REACH_DISTANCE) | (angle > REACH_ANGLE) | scene.mirrored] = np.nan
    each = np.ones(len(frames), np.float32)
    return {
        "offsets": offsets,
        "codes": scene.codes[nearest].astype(np.int64),
        "right": each * ((distance < RIGHT_DISTANCE) & (angle < RIGHT_ANGLE)),
        "near_ca": each * (distance < RIGHT_DISTANCE),
        "nucleic": each * (KDTree(scene.nucleic_atoms).query(frames[:, CA])[0] < NUCLEIC_DISTANCE),
        "mirrored": each * scene.mirrored,
        "log_resolution": each * np.float32(np.log(scene.resolution / TYPICAL_RESOLUTION)),
    }


def measure(network: ResidueNetwork, scenes: Batch, dtype: torch.dtype) -> dict[str, Tensor]:
    """The loss, and the figures that are shown beside it."""
    frames = with_recycled(network, RESIDUE_LAYOUT, scenes, dtype)
    truth = as_tensors(list(map(_label, scenes, frames)), network.head.weight.device)
    output = read(network, RESIDUE_LAYOUT, scenes, frames)
    said = {name: output[:, channels].squeeze(1) for name, channels in RESIDUE.items()}

    known = ~truth["offsets"][..., 0].isnan()
    misses = said["landmarks"].unflatten(1, (-1, 3)) - truth["offsets"].nan_to_num()
    distances = (misses.square().sum(-1) + 0.01).sqrt() * known
    errors = torch.stack([distances[:, part].mean(1) for part in PARTS], dim=1)
    error_known = known[:, [BACKBONE.start, PREVIOUS.start, NEXT.start]]
    error_loss = errors.detach() * (-said["log_error"]).exp() + said["log_error"]
    upright = truth["mirrored"] == 0
    right = (truth["right"] > 0) & upright

    def yes_no(name: str, rows: Tensor | slice) -> Tensor:
        return functional.binary_cross_entropy_with_logits(said[name][rows], truth[name][rows])

    amino_loss = functional.cross_entropy(said["amino_acid"][right], truth["codes"][right])
    loss = (
        amino_loss
        + (errors @ errors.new_tensor([1.5, 0.7, 0.7]) + 0.3 * distances[:, FOURTH_ATOM]).mean()
        + 0.2 * error_loss[error_known].mean()
        + 2 * yes_no("right", upright)
        + 0.5 * yes_no("near_ca", upright)
        + 2 * yes_no("nucleic", upright)
        + yes_no("mirrored", slice(None))
        + (said["log_resolution"] - truth["log_resolution"]).abs().mean()
    )
    return {
        "loss": loss,
        "ca_error": distances[right, CA].mean(),
        "next_error": distances[right & known[:, NEXT.start], NEXT][:, CA].mean(),
        "amino_accuracy": (said["amino_acid"].argmax(1) == truth["codes"])[right].float().mean(),
        "right_accuracy": ((said["right"] > 0) == right)[upright].float().mean(),
    }
