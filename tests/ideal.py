"""What a perfect detector and tracer would make of a model, for testing the stages after them."""

import numpy as np
from scipy import special
from scipy.spatial.transform import Rotation

from topmast_core.detection import Detection, Readings
from topmast_core.fragments import Fragments
from topmast_core.model import Model
from topmast_core.sequences import Sequences
from topmast_tracer.graph import link


def readings_of(model: Model, sureness: float = 3.0) -> Readings:
    backbones, count = model.atoms[:, :3], len(model.codes)
    landmarks = [model.atoms[:, :4], np.roll(backbones, 1, axis=0), np.roll(backbones, -1, axis=0)]
    return Readings(
        landmarks=np.concatenate(landmarks, axis=1),
        errors=np.full((count, 3), 0.4),
        amino_log_probability=special.log_softmax(sureness * np.eye(20)[model.codes], axis=1),
        right=np.full(count, 5),
        near_ca=np.full(count, 5),
        nucleic=np.full(count, -8),
        mirrored=np.full(count, -8),
        resolution=np.full(count, 3),
    )


def graph_of(readings: Readings, nucleic_cells=()):
    """With backbone probability 1 everywhere near the residues."""
    origin = np.floor(readings.cas.min(axis=0)) - 4
    around = np.indices((7, 7, 7)).reshape(3, -1).T - 3
    voxels = np.unique((np.rint(readings.cas - origin)[:, None] + around).reshape(-1, 3), axis=0)
    detection = Detection(
        origin=origin,
        ca_voxels=np.zeros((0, 3)),
        ca_probability=[],
        ca_landmarks=np.zeros((0, 5, 3)),
        backbone_voxels=voxels,
        backbone_probability=np.ones(len(voxels)),
        nucleic_cells=np.reshape(nucleic_cells, (-1, 3)) - origin,
    )
    return link(detection, readings, [])


def sequences_of(model: Model) -> Sequences:
    return Sequences(proteins=model.proteins)


def fragment(model: Model, start: int, stop: int, score=1.5, slide=0, shift=(0, 0, 0)) -> Fragments:
    """Rows `start` to `stop`, optionally `slide` out of register or moved by `shift` Å."""
    rows = np.arange(start, stop)
    return Fragments(
        starts=rows == start,
        protein=model.chain_protein[model.chain[rows]],
        position=model.number[rows] - 1 + slide,
        atoms=model.atoms[rows, :4] + shift,
        score=np.full(len(rows), score),
        link_score=np.zeros(len(rows)),
        predicted=np.zeros(len(rows)),
    )


def oligomer(model: Model, rotations: Rotation, radius: float, rise: float = 0) -> Model:
    """Copies of a one-chain model, `radius` Å from the origin, each turned and then raised."""
    atoms = model.atoms - model.cas.mean(axis=0) + radius * np.array([0.88, 0.31, 0.36])
    first, *others = (
        model.replace(atoms=atoms @ matrix.T + (0, 0, rise * index), chain=model.chain + index)
        for index, matrix in enumerate(rotations.as_matrix())
    )
    return first.join("residues", *others).replace(chain_protein=np.zeros(len(rotations)))
