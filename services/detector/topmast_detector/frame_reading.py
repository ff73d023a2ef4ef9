"""Reading the density in given residue frames, with the residue network."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special
from scipy.spatial.transform import Rotation

from topmast_core.algorithms.geometry import IDEAL_BACKBONE, to_map_frame
from topmast_core.execution.threads import map_in_threads
from topmast_core.maps.density import DensityMap
from topmast_core.tracing.readings import LANDMARKS, PARTS, Readings
from topmast_detector.networks import networks
from topmast_detector.outputs import RESIDUE_LAYOUT, TYPICAL_RESOLUTION, Layout
from topmast_detector.patches import sample_patches

CHUNK = 384  # frames read at once

# (4, 3, 3) an ideal backbone, nudged towards each corner of a tetrahedron: four views to average.
_CORNERS = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])
_NUDGED = (
    IDEAL_BACKBONE @ Rotation.from_rotvec(5 * _CORNERS, degrees=True).as_matrix()
    + 0.15 * _CORNERS[::-1, None]
).astype(np.float32)


def apply(
    network: Callable[[np.ndarray], np.ndarray],
    layout: Layout,
    prepared: DensityMap,
    backbones: np.ndarray,
    *,
    carefully: bool,
) -> dict[str, np.ndarray]:
    """A network's (n, channels) by name; its landmarks as (n, landmarks, 3) in the map's frame."""
    views = [to_map_frame(view, backbones) for view in _NUDGED] if carefully else [backbones]
    width, located = max(c.stop for c in layout.channels.values()), layout.channels["landmarks"]
    outputs = np.empty((len(views), len(backbones), width), np.float32)

    def fill(start: int) -> None:
        for view, output in zip(views, outputs, strict=True):
            frames, said = view[start : start + CHUNK], output[start : start + CHUNK]
            said[:] = network(
                sample_patches(prepared.values, frames - prepared.origin, layout.patch)
            )
            local = said[:, located].reshape(len(frames), -1, 3) + layout.typical
            said[:, located] = to_map_frame(local, frames).reshape(len(frames), -1)

    map_in_threads(fill, range(0, len(backbones), CHUNK))
    mean = outputs.mean(axis=0)
    said = {name: mean[:, channels] for name, channels in layout.channels.items()}
    return said | {"landmarks": said["landmarks"].reshape(-1, *layout.typical.shape)}


def common_fields(
    said: dict[str, np.ndarray], *, letters: np.ndarray, near_anchor: np.ndarray
) -> dict[str, Any]:
    """The fields of `Readings`, from what either polymer's network said."""
    return {
        "landmarks": said["landmarks"][:, :LANDMARKS],
        "errors": np.exp(said["log_error"][:, : len(PARTS)]),
        "letter_log_probability": special.log_softmax(letters, axis=1) if len(letters) else letters,
        "right": said["right"][:, 0],
        "near_anchor": near_anchor[:, 0],
        "nucleic": said["nucleic"][:, 0],
        "mirrored": said["mirrored"][:, 0],
        "resolution": TYPICAL_RESOLUTION * np.exp(said["log_resolution"][:, 0]),
    }


def read(prepared: DensityMap, backbones: np.ndarray, *, carefully: bool = False) -> Readings:
    """Readings of (n, 3, 3) N, Cα and C in Å; `carefully` averages over several views of each."""
    said = apply(networks().residue, RESIDUE_LAYOUT, prepared, backbones, carefully=carefully)
    return Readings(**common_fields(said, letters=said["amino_acid"], near_anchor=said["near_ca"]))
