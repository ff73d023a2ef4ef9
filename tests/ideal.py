"""What a perfect detector and tracer would make of a model, for testing the stages after them."""

import numpy as np
from scipy import special
from scipy.spatial.transform import Rotation

from topmast_core.chemistry.polymer import NUCLEIC_ACID
from topmast_core.sequences.entities import PolymerEntity, Sequences
from topmast_core.structure.model import Model, backbone_atoms
from topmast_core.tracing.fragments import Fragments
from topmast_core.tracing.readings import Detection, Readings
from topmast_tracer.graph import link

# C3′, C4′, O4′ and P in an A-form helix: Å from its axis, degrees round it, and Å along it.
A_FORM = np.array([[9.0, -40, 3.4], [9.7, -46, 2.5], [9.0, -45, 1.25], [9.1, -69, 3.4]])
A_FORM_STEP = np.array([0, 32.7, 2.81])


def rna_duplex(pairs: int, seed: int = 0) -> Model:
    """An A-form helix of a random strand and its complement."""
    first = np.random.default_rng(seed).integers(4, size=pairs)
    strands, steps = [first, 3 - first[::-1]], np.arange(pairs)[:, None, None] * A_FORM_STEP
    radius, turn, z = np.concatenate([A_FORM + steps, A_FORM * (1, -1, -1) + steps[::-1]]).T
    traced = np.stack([radius * np.cos(np.radians(turn)), radius * np.sin(np.radians(turn)), z]).T
    codes, rna = np.concatenate(strands), {"polymer_name": NUCLEIC_ACID.name}
    return Model(
        entities=[
            PolymerEntity(name="RNA", letters=NUCLEIC_ACID.spell(own), **rna) for own in strands
        ],
        chain_entity=[0, 1],
        chain=np.repeat([0, 1], pairs),
        number=np.tile(np.arange(pairs) + 1, 2),
        codes=codes,
        predicted=np.zeros(len(codes)),
        **backbone_atoms(traced, codes, NUCLEIC_ACID),
        **rna,
    )


def readings_of(model: Model, sureness: float = 3.0) -> Readings:
    backbones, count = model.atoms[:, :3], len(model.codes)
    landmarks = [model.atoms[:, :4], np.roll(backbones, 1, axis=0), np.roll(backbones, -1, axis=0)]
    letters = np.eye(len(model.polymer.letters))[model.codes]
    return Readings(
        polymer_name=model.polymer_name,
        landmarks=np.concatenate(landmarks, axis=1),
        errors=np.full((count, 3), 0.4),
        letter_log_probability=special.log_softmax(sureness * letters, axis=1),
        right=np.full(count, 5),
        near_anchor=np.full(count, 5),
        nucleic=np.full(count, 8 if model.polymer is NUCLEIC_ACID else -8),
        mirrored=np.full(count, -8),
        resolution=np.full(count, 3),
    )


def graph_of(readings: Readings, nucleic_cells=()):
    """With backbone probability 1 everywhere near the residues."""
    origin = np.floor(readings.anchors.min(axis=0)) - 4
    around = np.indices((7, 7, 7)).reshape(3, -1).T - 3
    voxels = np.unique(
        (np.rint(readings.anchors - origin)[:, None] + around).reshape(-1, 3), axis=0
    )
    detection = Detection(
        polymer_name=readings.polymer_name,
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
    return Sequences(entities=model.entities)


def fragment(model: Model, start: int, stop: int, score=1.5, slide=0, shift=(0, 0, 0)) -> Fragments:
    """Rows `start` to `stop`, optionally `slide` out of register or moved by `shift` Å."""
    rows = np.arange(start, stop)
    return Fragments(
        polymer_name=model.polymer_name,
        starts=rows == start,
        entity=model.chain_entity[model.chain[rows]],
        position=model.number[rows] - 1 + slide,
        atoms=model.atoms[rows, :4] + shift,
        score=np.full(len(rows), score),
        link_score=np.zeros(len(rows)),
        predicted=np.zeros(len(rows)),
    )


def oligomer(model: Model, rotations: Rotation, radius: float, rise: float = 0) -> Model:
    """Copies of a one-chain model, `radius` Å from the origin, each turned and then raised."""
    atoms = model.atoms - model.anchors.mean(axis=0) + radius * np.array([0.88, 0.31, 0.36])
    first, *others = (
        model.replace(atoms=atoms @ matrix.T + (0, 0, rise * index), chain=model.chain + index)
        for index, matrix in enumerate(rotations.as_matrix())
    )
    return first.join("residues", *others).replace(chain_entity=np.zeros(len(rotations)))
