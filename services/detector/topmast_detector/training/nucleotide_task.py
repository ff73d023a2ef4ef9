"""What the nucleotide network is trained on, and how its errors are counted.

No grid network tells it which way a nucleotide lies, so it learns to correct frames from further
off than the residue network does, and to say when it can.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor
from torch.nn import functional

from topmast_core.algorithms.geometry import frame_angle, frame_axes, to_map_frame, to_residue_frame
from topmast_core.chemistry.polymer import NUCLEIC_ACID
from topmast_core.errors import InputError
from topmast_core.tracing.readings import BACKBONE, NEXT, PREVIOUS
from topmast_detector.nucleotide_network import NucleotideNetwork
from topmast_detector.nucleotide_outputs import (
    ANCHOR,
    NUCLEOTIDE,
    NUCLEOTIDE_LAYOUT,
    NUCLEOTIDE_PARTS,
    PARTNER,
    PHOSPHORUS,
    POINTS,
    SLOT_POINTS,
    TURNED_OVER,
    TYPICAL_POINTS,
)
from topmast_detector.outputs import TYPICAL_RESOLUTION
from topmast_detector.training.crops import empty_crop, make_crop
from topmast_detector.training.entry import Entry
from topmast_detector.training.frames import (
    FramedCrop,
    as_tensors,
    perturb,
    read,
    read_to_move,
    scatter,
    with_recycled,
)
from topmast_detector.training.simulator import draw_resolution

CROP_SIZE = 60  # Å
MARGIN = 11  # Å; a frame nearer than this to the crop's edge would read far past it
FRAMES_PER_BATCH = 2560
USES = 6  # steps that each crop serves, with other frames in each
FRAMES_PER_NUCLEOTIDE, FRAMES_PER_USE = 6, 224  # in one use of a crop; the second at most
BARREN_FRAMES = 96  # in one use of a crop that has no nucleotide
RESOLUTION_SHARES = [0.08, 0.43, 0.26, 0.12, 0.11]  # helices can be read far past 5 Å
PROTEIN_SHARE, EMPTY_SHARE, MIRRORED_SHARE = 0.22, 0.03, 0.06  # of crops
RECYCLED_SHARE = 0.3  # of frames: these are moved by the network before it is trained on them
TRIES_PER_START = 3  # of the frames that start anyhow, only the most promising go on, as in a build
RIGHT_DISTANCE, RIGHT_ANGLE = 2.0, 50.0  # Å and degrees within which a frame counts as right
REACH_DISTANCE, REACH_ANGLE = 3.2, 75.0  # within which the network is taught to correct one
NUCLEIC_DISTANCE = 2.5  # Å from a frame to an atom of the RNA or DNA that it lies in

# How a frame starts: nearly right, far off, turned over, anyhow in nucleic acid, or in the rest.
NEAR, FAR, TURNED, INSIDE, OUTSIDE = range(5)
KIND_SHARES = [0.61, 0.25, 0.01, 0.07, 0.06]
RECYCLED_KIND_SHARES = [0.25, 0.1, 0.12, 0.3, 0.23]


@dataclass(frozen=True)
class Truth:
    """A crop's nucleotides, and one more that is out of sight, so that there is a nearest."""

    points: np.ndarray  # (n, POINTS, 3) Å
    codes: np.ndarray  # (n,)
    dna: np.ndarray  # (n,)
    anchors: KDTree
    atoms: KDTree
    resolution: float
    mirrored: bool


@dataclass(frozen=True)
class Scene(FramedCrop):
    truth: Truth
    tries: (
        np.ndarray
    )  # (m, TRIES_PER_START, 3, 3) frames that may take the place of the last m starts


def _central(points: np.ndarray) -> np.ndarray:
    return (np.abs(points - (CROP_SIZE - 1) / 2) < CROP_SIZE / 2 - MARGIN).all(axis=1)


def _make_scenes(entry: Entry, rng: np.random.Generator) -> list[Scene]:
    """One crop, USES times over."""
    if rng.random() < EMPTY_SHARE:
        crop = empty_crop(CROP_SIZE, rng)
    else:
        crop = make_crop(entry, CROP_SIZE, rng, draw_resolution(rng, RESOLUTION_SHARES))
    own, density = crop.nucleotides, crop.density * np.float32(rng.lognormal(-0.05, 0.3))
    points = np.full((len(own) + 1, POINTS, 3), -CROP_SIZE, np.float32)
    points[:-1, SLOT_POINTS] = own.atoms
    points[:-1, PREVIOUS.start : PARTNER.stop] = own.neighbours.reshape(-1, 9, 3)
    inside = own.points
    outside = rng.uniform(MARGIN, CROP_SIZE - MARGIN, (BARREN_FRAMES, 3))
    outside = np.concatenate([outside, crop.atoms.reshape(-1, 3)])
    if mirrored := len(own) > 0 and rng.random() < MIRRORED_SHARE:
        density = density[::-1].copy()
        for each in (points, inside, outside):
            each[..., 0] = CROP_SIZE - 1 - each[..., 0]
    truth = Truth(
        points, np.append(own.codes, NUCLEIC_ACID.unknown), np.append(own.dna, False),
        KDTree(points[:, ANCHOR]), KDTree(inside), crop.resolution, mirrored,
    )  # fmt: skip

    backbones = points[_central(points[:, ANCHOR]), BACKBONE]
    count = USES * (min(FRAMES_PER_USE, FRAMES_PER_NUCLEOTIDE * len(backbones)) or BARREN_FRAMES)
    recycled = rng.random(count) < (RECYCLED_SHARE if len(backbones) else 0.8)
    kind = np.full(count, OUTSIDE)
    tries = scatter(rng.choice(outside[_central(outside)], count * TRIES_PER_START), rng)
    tries = tries.reshape(count, TRIES_PER_START, 3, 3)
    if len(backbones):
        kind = np.where(
            recycled, *(rng.choice(5, count, p=p) for p in (RECYCLED_KIND_SHARES, KIND_SHARES))
        )
        chosen = rng.choice(backbones, count)
        chosen = np.where(
            (kind == TURNED)[:, None, None], to_map_frame(TURNED_OVER, chosen), chosen
        )
        for rows, shift, angle in [
            (kind == NEAR, 0.45, 9),
            ((kind == FAR) | (kind == TURNED), 1.2, 28),
        ]:
            tries[rows, 0] = perturb(chosen[rows], shift, angle, rng)
        rows = kind == INSIDE
        centres = rng.choice(inside[_central(inside)], rows.sum() * TRIES_PER_START)
        tries[rows] = scatter(centres, rng).reshape(-1, TRIES_PER_START, 3, 3)
    moves = np.stack(
        [
            rng.choice(4, count, p=[0.1, 0.38, 0.38, 0.14]) * (kind == NEAR),
            rng.choice(3, count, p=[0.8, 0.1, 0.1]),
        ]
    )
    tries, scenes = tries.astype(np.float32), []
    for rows in np.arange(count) % USES == np.arange(USES)[:, None]:
        placed, wild = (
            np.flatnonzero(rows & recycled & k) for k in (kind < INSIDE, kind >= INSIDE)
        )
        starts = np.concatenate([placed, wild])
        frames = tries[rows & ~recycled, 0]
        scenes.append(
            Scene(density, frames, tries[starts, 0], moves[:, starts], truth, tries[wild])
        )
    return scenes


def usable(corpus: list[Entry]) -> list[Entry]:
    """Nucleic acid whose atoms have no names would be taught as something to reject."""
    if not any(len(entry.nucleotides) for entry in corpus):
        raise InputError("No structure has RNA or DNA with named atoms to learn nucleotides from.")
    return [entry for entry in corpus if len(entry.nucleotides) or not entry.has_nucleic_acid]


def make_batch(entries: list[Entry], rng: np.random.Generator, scale: int) -> list[Scene]:
    # By the root of their size, or a few ribosomes would be half of all that is seen.
    odds = np.sqrt([len(entry.nucleotides) for entry in entries])
    odds = np.where(odds > 0, odds, PROTEIN_SHARE * odds.sum() / max((odds == 0).sum(), 1))
    shares = odds / odds.sum() if odds.any() else None
    scenes: list[Scene] = []
    while sum(len(s.frames) + len(s.starts) for s in scenes) < FRAMES_PER_BATCH * scale:
        scenes += _make_scenes(entries[rng.choice(len(entries), p=shares)], rng)
    return scenes


@torch.no_grad()
def _with_best_tries(
    network: NucleotideNetwork, scenes: list[Scene], dtype: torch.dtype
) -> list[Scene]:
    """Most frames that start anyhow are so plainly wrong that they would teach nothing."""
    tries = [scene.tries.reshape(-1, 3, 3) for scene in scenes]
    said = read_to_move(network, NUCLEOTIDE_LAYOUT, scenes, tries, dtype)
    local = said[:, NUCLEOTIDE["landmarks"]].reshape(-1, POINTS, 3) + TYPICAL_POINTS
    moved = to_map_frame(local[:, BACKBONE], np.concatenate(tries))
    promise, first, improved = said[:, NUCLEOTIDE["reachable"].start], 0, []
    for scene, own in zip(scenes, tries, strict=True):
        best = first + np.argsort(-promise[first : first + len(own)])[: len(scene.tries)]
        placed = scene.starts[: len(scene.starts) - len(best)]
        improved.append(replace(scene, starts=np.concatenate([placed, moved[best]])))
        first += len(own)
    return improved


def _label(truth: Truth, frames: np.ndarray) -> dict[str, np.ndarray]:
    distance, nearest = truth.anchors.query(frames[:, ANCHOR])
    points = truth.points[nearest]
    angle = frame_angle(frame_axes(frames), frame_axes(points[:, BACKBONE]))
    reachable = (distance < REACH_DISTANCE) & (angle < REACH_ANGLE)
    offsets = to_residue_frame(points, frames) - TYPICAL_POINTS
    offsets[~reachable | truth.mirrored] = np.nan
    to_atom = truth.atoms.query(frames[:, ANCHOR], distance_upper_bound=NUCLEIC_DISTANCE)[0]
    each = np.ones(len(frames), np.float32)
    return {
        "offsets": offsets,
        "codes": truth.codes[nearest],
        "paired": each * ~np.isnan(points[:, PARTNER.start, 0]),
        "dna": each * truth.dna[nearest],
        "right": each * ((distance < RIGHT_DISTANCE) & (angle < RIGHT_ANGLE)),
        "near_anchor": each * (distance < RIGHT_DISTANCE),
        "reachable": each * reachable,
        "nucleic": each * np.isfinite(to_atom),
        "mirrored": each * truth.mirrored,
        "log_resolution": each * np.float32(np.log(truth.resolution / TYPICAL_RESOLUTION)),
    }


def _lengths(vectors: Tensor) -> Tensor:
    return (vectors.square().sum(-1) + 0.01).sqrt()


def measure(
    network: NucleotideNetwork, scenes: list[Scene], dtype: torch.dtype
) -> dict[str, Tensor]:
    """The loss, and the figures that are shown beside it."""
    scenes = _with_best_tries(network, scenes, dtype)
    frames = with_recycled(network, NUCLEOTIDE_LAYOUT, scenes, dtype)
    labels = [_label(scene.truth, own) for scene, own in zip(scenes, frames, strict=True)]
    truth = as_tensors(labels, network.head.weight.device)
    output = read(network, NUCLEOTIDE_LAYOUT, scenes, frames)
    said = {name: output[:, channels].squeeze(1) for name, channels in NUCLEOTIDE.items()}

    known = ~truth["offsets"][..., 0].isnan()
    misses = said["landmarks"].unflatten(1, (-1, 3)) - truth["offsets"].nan_to_num()
    distances = _lengths(misses) * known
    parts = torch.tensor([range(POINTS)[part] for part in NUCLEOTIDE_PARTS], device=known.device)
    errors, part_known = distances[:, parts].mean(2), known[:, parts[:, 0]]
    # A frame's atoms are so close together that their own errors say little of how it is turned.
    twists = (
        _lengths(2 * (misses[:, parts[:, ::2]] - misses[:, parts[:, 1:2]])).mean(2) * part_known
    )
    error_loss = errors.detach() * (-said["log_error"]).exp() + said["log_error"]
    atom_errors = distances[:, SLOT_POINTS].sum(1) / known[:, SLOT_POINTS].sum(1).clamp(min=1)
    upright = truth["mirrored"] == 0
    right = (truth["right"] > 0) & upright
    named = right & (truth["codes"] != NUCLEIC_ACID.unknown)

    def mean(losses: Tensor, rows: Tensor) -> Tensor:
        return losses[rows].sum() / rows.sum().clamp(min=1)

    def yes_no(name: str, rows: Tensor) -> Tensor:
        losses = functional.binary_cross_entropy_with_logits
        return mean(losses(said[name], truth[name], reduction="none"), rows)

    def accuracy(name: str, rows: Tensor) -> Tensor:
        return ((said[name] > 0) == (truth[name] > 0))[rows].float().mean()

    base_losses = functional.cross_entropy(said["base"], truth["codes"] * named, reduction="none")
    resolution_misses = said["log_resolution"] - truth["log_resolution"].nan_to_num()
    loss = (
        2 * mean(base_losses, named)
        + ((errors + 0.4 * twists) @ errors.new_tensor([0.8, 0.4, 0.4, 0.12])).mean()
        + (0.8 * atom_errors + 0.2 * distances[:, PHOSPHORUS]).mean()
        + 0.2 * mean(error_loss, part_known)
        + 0.4 * (yes_no("paired", right) + yes_no("dna", right))
        + 2 * yes_no("right", upright)
        + yes_no("reachable", upright)
        + 0.3 * (yes_no("near_anchor", upright) + yes_no("nucleic", upright))
        + yes_no("mirrored", truth["nucleic"] > 0)
        + 0.5 * mean(resolution_misses.abs(), truth["nucleic"] > 0)
    )
    called = said["base"].argmax(1)
    return {
        "loss": loss,
        "anchor_error": distances[right, ANCHOR].mean(),
        "next_error": distances[right & known[:, NEXT.start], NEXT][:, ANCHOR].mean(),
        "atom_error": atom_errors[right].mean(),
        "base_accuracy": (called == truth["codes"])[named].float().mean(),
        "purine_accuracy": (called % 2 == truth["codes"] % 2)[named].float().mean(),
        "paired_accuracy": accuracy("paired", right),
        "dna_accuracy": accuracy("dna", right),
        "right_accuracy": accuracy("right", upright),
    }
