"""The rigid motions that take one copy of an entity onto another."""

from dataclasses import dataclass

import numpy as np

from topmast_core.algorithms.geometry import superpose
from topmast_core.algorithms.grouping import groups
from topmast_core.structure.model import Model

MATCH_DISTANCE = 2.0  # Å between anchors
LEAST_MATCHED = 15  # residues
SEED_LENGTH, SEEDS = 12, 16  # stretches whose own fits are tried as a start
REFITS = 3


@dataclass(frozen=True)
class Relation:
    """`points @ rotation + shift` takes the source chain onto the target."""

    source: int
    target: int
    rotation: np.ndarray  # (3, 3)
    shift: np.ndarray  # (3,) Å
    matched: int  # residues that it brings within MATCH_DISTANCE
    rmsd: float  # Å, over all that both chains have

    def apply(self, points: np.ndarray) -> np.ndarray:
        return points @ self.rotation + self.shift


def copies_by_size(model: Model) -> list[list[int]]:
    """For each entity with several copies, its chains, the most complete first."""
    sizes = np.bincount(model.chain, minlength=len(model.chain_entity))
    chains_of = [chains for chains in groups(model.chain_entity) if len(chains) > 1]
    return [chains[np.argsort(-sizes[chains], kind="stable")].tolist() for chains in chains_of]


def relate(model: Model, source: int, target: int) -> Relation | None:
    """The motion that fits the most residues, which no wrong stretch or hinge can tilt."""
    ours, theirs = (slice(*np.searchsorted(model.chain, [c, c + 1])) for c in (source, target))
    _, in_source, in_target = np.intersect1d(
        model.number[ours], model.number[theirs], return_indices=True
    )
    moving, fixed = model.anchors[ours][in_source], model.anchors[theirs][in_target]
    if len(moving) < LEAST_MATCHED:
        return None
    seeds = np.linspace(0, len(moving) - SEED_LENGTH, SEEDS).astype(int)[:, None] + np.arange(
        SEED_LENGTH
    )
    rotations, shifts = superpose(moving[seeds], fixed[seeds])
    misses = np.linalg.norm(moving @ rotations + shifts[:, None] - fixed, axis=-1)
    miss = misses[(1 / (1 + (misses / MATCH_DISTANCE) ** 2)).sum(axis=1).argmax()]
    for _ in range(REFITS):
        close = miss <= max(MATCH_DISTANCE, np.sort(miss)[SEED_LENGTH])
        rotation, shift = superpose(moving[close], fixed[close])
        miss = np.linalg.norm(moving @ rotation + shift - fixed, axis=1)
    matched = int((miss < MATCH_DISTANCE).sum())
    if matched < max(LEAST_MATCHED, len(miss) // 4):
        return None
    return Relation(source, target, rotation, shift, matched, float(np.sqrt(np.mean(miss**2))))
