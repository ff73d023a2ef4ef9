"""Residue frames and rigid motions. Coordinates are (x, y, z), in Å."""

import numpy as np

# (3, 3) N, Cα and C of an ideal residue in its own frame (Engh and Huber's lengths and angle).
IDEAL_BACKBONE = np.array([[-0.524, 1.362, 0.0], [0.0, 0.0, 0.0], [1.525, 0.0, 0.0]], np.float32)
IDEAL_CB = np.array([-0.529, -0.774, -1.205], np.float32)
CA_STEP = 3.8  # between consecutive Cα across a trans peptide


def unit(vectors: np.ndarray) -> np.ndarray:
    """(..., 3) vectors scaled to length one; zero stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


def frame_axes(backbone: np.ndarray) -> np.ndarray:
    """(..., 3 axes, 3) of (..., 3 atoms, 3) frames: x towards the last atom, y by the first."""
    to_first, to_last = (backbone[..., atom, :] - backbone[..., 1, :] for atom in (0, 2))
    x = unit(to_last)
    z = unit(np.cross(x, to_first))
    return np.stack([x, np.cross(z, x), z], axis=-2)


def to_map_frame(local: np.ndarray, backbone: np.ndarray) -> np.ndarray:
    """(n, points, 3) positions of points given in the frames of (n, 3, 3) backbones."""
    return local @ frame_axes(backbone) + backbone[:, None, 1]


def to_residue_frame(points: np.ndarray, backbone: np.ndarray) -> np.ndarray:
    """The inverse of `to_map_frame`."""
    return (points - backbone[:, None, 1]) @ frame_axes(backbone).swapaxes(-1, -2)


def backbones_from_cas(cas: np.ndarray) -> np.ndarray:
    """(n, 3, 3) rough N, Cα and C along an (n, 3) trace, good to some 25° away from its ends."""
    padded = np.concatenate([cas[:1] - (1, 2, 3), cas, cas[-1:] + np.array([3, 1, 2])])
    before, after = unit(padded[:-2] - cas), unit(padded[2:] - cas)
    return cas[:, None] + 1.5 * np.stack([before, np.zeros_like(before), after], axis=1)


def frame_angle(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(...,) angle in degrees of the rotation between two sets of (..., 3, 3) frame axes."""
    trace = np.einsum("...ij,...ij->...", first, second)
    return np.degrees(np.arccos(np.clip((trace - 1) / 2, -1, 1)))


def superpose(moving: np.ndarray, fixed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (..., 3, 3) rotation and (..., 3) shift that best lay (..., n, 3) `moving` on `fixed`.

    Apply them as `moving @ rotation + shift`.
    """
    moving_centre = moving.mean(-2, keepdims=True)
    fixed_centre = fixed.mean(-2, keepdims=True)
    u, _, vt = np.linalg.svd((moving - moving_centre).swapaxes(-1, -2) @ (fixed - fixed_centre))
    u[..., -1] *= np.sign(np.linalg.det(u @ vt))[..., None]  # never a reflection
    rotation = u @ vt
    return rotation, (fixed_centre - moving_centre @ rotation)[..., 0, :]
