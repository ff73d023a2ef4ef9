"""Frames to train a reading network in, for either polymer.

A build applies such a network to its own output, so some training frames are its own output too:
that is how it meets the plausible mistakes, such as a helix read backwards, that it must reject.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.spatial.transform import Rotation
from torch import Tensor

from topmast_core.algorithms.geometry import IDEAL_BACKBONE, to_map_frame
from topmast_detector.outputs import Layout
from topmast_detector.patches import sample_patches
from topmast_detector.residue_network import ResidueNetwork


@dataclass(frozen=True)
class FramedCrop:
    """One crop, and the frames that are read in it. Lengths are in Å."""

    density: np.ndarray  # (x, y, z)
    frames: np.ndarray  # (n, 3, 3), read as they are
    starts: np.ndarray  # (m, 3, 3), from which the network sets out
    moves: np.ndarray  # (passes, m) which part each start moves to in each pass


def perturb(frames: np.ndarray, shift: float, angle: float, rng: np.random.Generator) -> np.ndarray:
    """Frames moved by about `shift` Å and `angle` degrees per axis, some far less than others."""
    strength = rng.uniform(0.2, 1.6, (len(frames), 1))
    turns = Rotation.from_rotvec(rng.normal(0, angle, (len(frames), 3)) * strength, degrees=True)
    shifts = rng.normal(0, shift, (len(frames), 3)) * strength
    return to_map_frame(IDEAL_BACKBONE @ turns.as_matrix() + shifts[:, None], frames)


def scatter(centres: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Frames of any orientation around (n, 3) centres."""
    turned = IDEAL_BACKBONE @ Rotation.random(len(centres), rng=rng).as_matrix()
    return turned + (centres + rng.normal(0, 1.3, centres.shape))[:, None]


def read(
    network: ResidueNetwork, layout: Layout, crops: Sequence[FramedCrop], frames: list[np.ndarray]
) -> Tensor:
    """The network's output for each crop's frames, joined."""
    patches = [
        sample_patches(crop.density, own, layout.patch)
        for crop, own in zip(crops, frames, strict=True)
    ]
    count = sum(map(len, patches))
    # Matrix kernels are compiled for each shape, so only a few shapes may occur.
    patches.append(np.zeros((-count % 64, patches[0].shape[1]), np.float32))
    joined = torch.from_numpy(np.concatenate(patches)).to(network.head.weight.device)
    return network(joined)[:count].float()


@torch.no_grad()
def read_to_move(
    network: ResidueNetwork,
    layout: Layout,
    crops: Sequence[FramedCrop],
    frames: list[np.ndarray],
    dtype: torch.dtype,
) -> np.ndarray:
    """As `read`, but leaving no trace in the gradient, nor in the cache of cast weights."""
    device = network.head.weight.device
    with torch.autocast(device.type, dtype, dtype != torch.float32, cache_enabled=False):
        return read(network, layout, crops, frames).cpu().numpy()


def with_recycled(
    network: ResidueNetwork, layout: Layout, crops: Sequence[FramedCrop], dtype: torch.dtype
) -> list[np.ndarray]:
    """Each crop's frames, followed by those that the network makes of its starts."""
    frames = [crop.starts for crop in crops]
    splits = np.cumsum([len(f) for f in frames])[:-1]
    part_atoms = np.array([np.r_[part] for part in layout.parts])
    for moves in np.concatenate([crop.moves for crop in crops], axis=1):
        offsets = read_to_move(network, layout, crops, frames, dtype)[
            :, layout.channels["landmarks"]
        ]
        local = offsets.reshape(-1, *layout.typical.shape) + layout.typical
        local = local[np.arange(len(moves))[:, None], part_atoms[moves]]
        frames = np.split(to_map_frame(local, np.concatenate(frames)), splits)
    return [np.concatenate([c.frames, moved]) for c, moved in zip(crops, frames, strict=True)]


def as_tensors(labels: list[dict[str, np.ndarray]], device: torch.device) -> dict[str, Tensor]:
    return {
        key: torch.from_numpy(np.concatenate([each[key] for each in labels])).to(device)
        for key in labels[0]
    }
