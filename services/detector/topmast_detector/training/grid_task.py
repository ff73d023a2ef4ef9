"""What the grid network is trained on, and how its errors are counted."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from topmast_core.chemistry.amino_acids import CA, LETTERS, SLOTS
from topmast_core.execution.compiling import compiled_fast
from topmast_detector.grid_network import GridNetwork
from topmast_detector.outputs import (
    ATOM_CLASSES,
    CELL,
    GRID,
    GRID_LANDMARKS,
    VOXELS_PER_CELL,
)
from topmast_detector.training.crops import EMPTY_SHARE, Crop, draw_entry, empty_crop, make_crop
from topmast_detector.training.entry import Entry
from topmast_detector.training.labels import true_landmarks

CROP_SIZE = 32  # Å
CROPS_PER_BATCH = 4
PEAK_WIDTH = 0.9  # Å, the σ of the Gaussian that marks a Cα
LABEL_RADIUS = 2.0  # Å; a voxel belongs to the nearest heavy atom this close
LANDMARK_RADIUS = 2.2  # Å; a cell this close to a Cα locates that residue's landmarks
NUCLEIC_RADIUS = 2.2  # Å from a cell to an atom of RNA or DNA
TRIES = 12  # at drawing an entry that has some, since small crops would rarely hold it
NUCLEIC_WEIGHT = 4.0
CLASSIFIED_CELLS = 400  # per crop; classifying every voxel would cost more than the network
IGNORED = -100  # by torch's cross entropy

Batch = dict[str, Tensor]


@compiled_fast
def _nearest(points: np.ndarray, size: int, radius: float) -> tuple[np.ndarray, np.ndarray]:
    """For each voxel of a cube, the nearest point within `radius` (or -1) and its distance²."""
    owner = np.full((size, size, size), -1, np.int64)
    squared = np.full((size, size, size), radius**2, np.float32)
    for index in range(len(points)):
        px, py, pz = points[index]
        for x in range(max(int(px - radius), 0), min(int(px + radius) + 1, size)):
            for y in range(max(int(py - radius), 0), min(int(py + radius) + 1, size)):
                for z in range(max(int(pz - radius), 0), min(int(pz + radius) + 1, size)):
                    distance = (x - px) ** 2 + (y - py) ** 2 + (z - pz) ** 2
                    if distance < squared[x, y, z]:
                        owner[x, y, z], squared[x, y, z] = index, distance
    return owner, squared


def _by_cell(voxels: np.ndarray) -> np.ndarray:
    """(cells, voxels in a cell) of an (x, y, z) cube."""
    side = len(voxels) // CELL
    split = voxels.reshape(side, CELL, side, CELL, side, CELL)
    return split.transpose(0, 2, 4, 1, 3, 5).reshape(-1, VOXELS_PER_CELL)


def _label(crop: Crop, first_cell: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    cas = crop.atoms[:, CA].copy()
    owner, squared = _nearest(cas, CROP_SIZE, 3.0)
    peaks = np.exp(-squared / (2 * PEAK_WIDTH**2)) * (owner >= 0)

    side, half = CROP_SIZE // CELL, np.float32((CELL - 1) / 2)
    owner = _nearest((cas - half) / CELL, side, LANDMARK_RADIUS / CELL)[0].ravel()
    located = np.flatnonzero(owner >= 0)
    centres = np.stack(np.unravel_index(located, (side,) * 3), axis=1) * CELL + half
    offsets = true_landmarks(crop)[owner[located]][:, GRID_LANDMARKS] - centres[:, None]

    nucleic_atoms = (crop.other_atoms[crop.nucleic] - half) / CELL
    nucleic = _nearest(nucleic_atoms, side, NUCLEIC_RADIUS / CELL)[0] >= 0

    present = np.flatnonzero(~np.isnan(crop.atoms[..., 0]))
    owner = _nearest(crop.atoms.reshape(-1, 3)[present], CROP_SIZE, LABEL_RADIUS)[0]
    classified = rng.choice(side**3, CLASSIFIED_CELLS, replace=False)
    owner = _by_cell(owner)[classified]
    # An owner of -1 picks the label appended for solvent.
    atom_class = np.append(np.minimum(present % SLOTS, len(ATOM_CLASSES) - 1), len(ATOM_CLASSES))
    amino_acid = np.append(crop.codes[present // SLOTS].astype(int), IGNORED)
    return {
        "density": crop.density[None],
        "peaks": _by_cell(peaks).reshape(1, side, side, side, -1).astype(np.float32),
        "nucleic": nucleic[None].astype(np.float32),
        "located": located + first_cell,
        "offsets": offsets.astype(np.float32),
        "classified": classified + first_cell,
        "atom_class": atom_class[owner].ravel(),
        "amino_acid": amino_acid[owner].ravel(),
    }


def _draw_crop(entries: list[Entry], rng: np.random.Generator) -> Crop:
    if rng.random() < EMPTY_SHARE:
        return empty_crop(CROP_SIZE, rng)
    return make_crop(draw_entry(entries, rng, TRIES), CROP_SIZE, rng)


def make_batch(entries: list[Entry], rng: np.random.Generator, scale: int) -> Batch:
    cells = (CROP_SIZE // CELL) ** 3
    crops = [
        _label(_draw_crop(entries, rng), place * cells, rng)
        for place in range(CROPS_PER_BATCH * scale)
    ]
    return {key: torch.from_numpy(np.concatenate([c[key] for c in crops])) for key in crops[0]}


def measure(network: GridNetwork, batch: Batch, dtype: torch.dtype) -> dict[str, Tensor]:
    """The loss, and the figures that are shown beside it."""
    batch = {key: value.to(network.head.weight.device) for key, value in batch.items()}
    fine, middle, coarse = network.features(batch["density"].to(dtype))
    ca_logits = network.read_out(fine, GRID["ca"]).float()
    peak_loss = functional.binary_cross_entropy_with_logits(ca_logits, batch["peaks"])
    nucleic_logits = network.read_out(fine, GRID["nucleic"]).float()[..., 0]
    nucleic_loss = functional.binary_cross_entropy_with_logits(
        nucleic_logits, batch["nucleic"], pos_weight=fine.new_tensor(NUCLEIC_WEIGHT).float()
    )
    highest = batch["peaks"].amax(-1)[:, None]
    deep_loss = sum(
        functional.binary_cross_entropy_with_logits(
            head(level).float()[..., 0], functional.max_pool3d(highest, shrink)[:, 0]
        )
        for head, level, shrink in [
            (network.middle_head, middle, 2),
            (network.coarse_head, coarse, 4),
        ]
    )

    cells = fine.flatten(0, 3)[torch.cat([batch["located"], batch["classified"]])]
    located, classified = network.read_out(cells).float().tensor_split([len(batch["located"])])
    known = ~batch["offsets"][..., 0].isnan()
    misses = located[:, GRID["landmarks"]].unflatten(1, (-1, 3)) - batch["offsets"].nan_to_num()
    distances = (misses.square().sum(-1) + 0.01).sqrt()[known]
    atom_logits = classified[:, GRID["atom_class"]].reshape(-1, len(ATOM_CLASSES) + 1)
    amino_logits = classified[:, GRID["amino_acid"]].reshape(-1, len(LETTERS))
    protein = batch["amino_acid"] != IGNORED
    amino_loss = functional.cross_entropy(amino_logits, batch["amino_acid"], reduction="sum")
    loss = (
        30 * peak_loss
        + 12 * nucleic_loss
        + 0.1 * deep_loss
        + 0.7 * distances.sum() / max(len(distances), 1)
        + functional.cross_entropy(atom_logits, batch["atom_class"])
        + 0.15 * amino_loss / protein.sum().clamp(min=1)
    )
    return {
        "loss": loss,
        "landmark_error": distances.mean(),
        "nucleic_found": (nucleic_logits > 0)[batch["nucleic"] > 0].float().mean(),
        "atom_accuracy": (atom_logits.argmax(1) == batch["atom_class"])[protein].float().mean(),
        "amino_accuracy": (amino_logits.argmax(1) == batch["amino_acid"])[protein].float().mean(),
    }
