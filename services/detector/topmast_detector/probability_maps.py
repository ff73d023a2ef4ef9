"""Emap2sf's outputs as maps, for looking at."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from topmast_core.chemistry.amino_acids import LETTERS, NAMES
from topmast_core.maps.density import DensityMap
from topmast_detector.outputs import ATOM_CLASSES, GRID, GRID_CHANNELS
from topmast_detector.tiles import cells_to_voxels, scan

MAP_NAMES = (
    *(f"atom_{name}" for name in ATOM_CLASSES),
    *(f"amino_acid_{name}" for name in NAMES[: len(LETTERS)]),
)
LEAST_PROTEIN_PROBABILITY = 0.02  # voxels under it are written as zero, and cost no memory


def probability_maps(prepared: DensityMap) -> Iterator[tuple[str, DensityMap]]:
    """Each of MAP_NAMES with its map. Atom classes, like amino acids, sum to P(protein)."""
    tiles = scan(prepared, GRID_CHANNELS, _protein_voxels)
    for channel, name in enumerate(MAP_NAMES):
        values = np.zeros_like(prepared.values)
        for voxels, probabilities in tiles:
            inside = (voxels < values.shape).all(axis=1)
            values[tuple(voxels[inside].T)] = probabilities[inside, channel]
        yield name, prepared.replace(values=values)


def _protein_voxels(corner: np.ndarray, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A tile's (n, 3) voxels that may be protein, and their (n, 26) probabilities."""
    atoms = special.softmax(cells_to_voxels(cells[..., GRID["atom_class"]]), axis=-1)
    where = np.nonzero(1 - atoms[..., -1] > LEAST_PROTEIN_PROBABILITY)
    atoms, amino = atoms[where], np.exp(cells_to_voxels(cells[..., GRID["amino_acid"]])[where])
    amino *= (1 - atoms[:, -1:]) / amino.sum(axis=1, keepdims=True)
    return corner + np.stack(where, axis=1), np.hstack([atoms[:, :-1], amino]).astype(np.float16)
