"""Reading the density in given residue frames, with the residue network."""

import numpy as np
from scipy import special
from scipy.spatial.transform import Rotation

from topmast_core.algorithms.geometry import IDEAL_BACKBONE, to_map_frame
from topmast_core.execution.threads import map_in_threads
from topmast_core.maps.density import DensityMap
from topmast_core.structure.model import Model
from topmast_core.tracing.fragments import Fragments
from topmast_core.tracing.readings import BACKBONE, LANDMARKS, Readings
from topmast_detector.networks import networks
from topmast_detector.outputs import (
    RESIDUE,
    RESIDUE_CHANNELS,
    TYPICAL_LANDMARKS,
    TYPICAL_RESOLUTION,
)
from topmast_detector.patches import sample_patches

CHUNK = 384  # frames read at once

# (4, 3, 3) an ideal backbone, nudged towards each corner of a tetrahedron: four views to average.
_CORNERS = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])
_NUDGED = (
    IDEAL_BACKBONE @ Rotation.from_rotvec(5 * _CORNERS, degrees=True).as_matrix()
    + 0.15 * _CORNERS[::-1, None]
).astype(np.float32)


def _apply(prepared: DensityMap, backbones: np.ndarray) -> np.ndarray:
    """(n, channels) the network's output, with its landmarks moved into the map's frame."""
    output = np.empty((len(backbones), RESIDUE_CHANNELS), np.float32)

    def fill(start: int) -> None:
        frames, said = backbones[start : start + CHUNK], output[start : start + CHUNK]
        said[:] = networks().residue(sample_patches(prepared.values, frames - prepared.origin))
        local = said[:, RESIDUE["landmarks"]].reshape(-1, LANDMARKS, 3) + TYPICAL_LANDMARKS
        said[:, RESIDUE["landmarks"]] = to_map_frame(local, frames).reshape(-1, 3 * LANDMARKS)

    map_in_threads(fill, range(0, len(backbones), CHUNK))
    return output


def read(prepared: DensityMap, backbones: np.ndarray, *, carefully: bool = False) -> Readings:
    """Readings of (n, 3, 3) N, Cα and C in Å; `carefully` averages over several views of each."""
    if carefully:
        output = np.mean([_apply(prepared, to_map_frame(view, backbones)) for view in _NUDGED], 0)
    else:
        output = _apply(prepared, backbones)
    said = {name: output[:, channels] for name, channels in RESIDUE.items()}
    logits = said["amino_acid"]
    return Readings(
        landmarks=said["landmarks"].reshape(-1, LANDMARKS, 3),
        errors=np.exp(said["log_error"]),
        letter_log_probability=special.log_softmax(logits, axis=1) if len(logits) else logits,
        right=said["right"][:, 0],
        near_anchor=said["near_ca"][:, 0],
        nucleic=said["nucleic"][:, 0],
        mirrored=said["mirrored"][:, 0],
        resolution=TYPICAL_RESOLUTION * np.exp(said["log_resolution"][:, 0]),
    )


def read_model(prepared: DensityMap, model: Model) -> Readings:
    """One reading for each residue of a model, in the frame that the model gives it."""
    return read(prepared, model.atoms[:, BACKBONE], carefully=True)


def read_fragments(prepared: DensityMap, fragments: Fragments) -> Readings:
    """One reading for each row of a library, whose frames may be an ångström or so off."""
    return read(prepared, read(prepared, fragments.atoms[:, BACKBONE]).backbones, carefully=True)
