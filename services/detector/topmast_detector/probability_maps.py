"""Emap2sf's outputs as maps, for looking at."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from topmast_core.amino_acids import LETTERS, NAMES
from topmast_core.density import DensityMap
from topmast_detector.outputs import ATOM_CLASSES, GRID, GRID_CHANNELS
from topmast_detector.tiles import cells_to_voxels, scan

MAP_NAMES = (
    *(f"atom_{name}" for name in ATOM_CLASSES),
    *(f"amino_acid_{name}" for name in NAMES[: len(LETTERS)]),
)
LEAST_PROTEIN_PROBABILITY = 0.02  # voxels under it are written as zero, and cost no memory


def probability_maps(prepared: DensityMap) -> Iterator[tuple[str, DensityMap]]:
    """Each of MAP_NAMES with its map. Atom classes, like amino acids, sum to P(protein)."""
    voxels, probabilities = [], []
    for corner, cells in scan(prepared, GRID_CHANNELS):
        atoms = special.softmax(cells_to_voxels(cells[..., GRID["atom_class"]]), axis=-1)
        where = np.argwhere(1 - atoms[..., -1] > LEAST_PROTEIN_PROBABILITY)
        where = where[(where + corner < prepared.values.shape).all(axis=1)]
        atoms = atoms[tuple(where.T)]
        amino = special.softmax(cells_to_voxels(cells[..., GRID["amino_acid"]])[tuple(where.T)], -1)
        voxels.append(where + corner)
        probabilities.append(np.hstack([atoms[:, :-1], amino * (1 - atoms[:, -1:])]).astype("f2"))
    for channel, name in enumerate(MAP_NAMES):
        values = np.zeros_like(prepared.values)
        for where, found in zip(voxels, probabilities, strict=True):
            values[tuple(where.T)] = found[:, channel]
        yield name, prepared.replace(values=values)
