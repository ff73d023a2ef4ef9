"""Running the grid network over a map of any size, a bounded tile at a time."""

from collections.abc import Callable
from itertools import count, product
from typing import TypeVar

import numpy as np
from scipy import ndimage

from topmast_core.execution.threads import map_in_threads
from topmast_core.maps.blocks import block_shape
from topmast_core.maps.density import DensityMap
from topmast_core.stage import report_progress
from topmast_detector.grid_network import SIDE_MULTIPLE
from topmast_detector.networks import networks
from topmast_detector.outputs import CELL, GRID, VOXELS_PER_CELL
from topmast_detector.solvent import block_energy, occupied_blocks

Found = TypeVar("Found")

LARGEST_CORE = 80  # Å, the part of a tile whose output is kept
HALO = 8  # Å of context around it


def cut_tile(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The voxels from (3,) `low` up to `high`, with zeros where that reaches past the grid."""
    start, stop = np.clip(low, 0, values.shape), np.clip(high, 0, values.shape)
    tile = np.zeros(high - low, np.float32)
    tile[tuple(map(slice, start - low, stop - low))] = values[tuple(map(slice, start, stop))]
    return tile


def cells_to_voxels(cells: np.ndarray) -> np.ndarray:
    """(2x, 2y, 2z, classes) from (x, y, z, 8 × classes)."""
    x, y, z, channels = cells.shape
    split = cells.reshape(x, y, z, CELL, CELL, CELL, channels // VOXELS_PER_CELL)
    return split.transpose(0, 3, 1, 4, 2, 5, 6).reshape(CELL * x, CELL * y, CELL * z, -1)


def _cores(prepared: DensityMap, occupied: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """The corners, in voxels, of boxes that cover the occupied blocks and do not overlap."""
    block = block_shape(prepared)
    shape = np.array(prepared.values.shape)
    side = -(-shape // -(-shape // LARGEST_CORE))
    side += -side % SIDE_MULTIPLE
    cores = []
    for corner in map(np.array, product(*map(range, (0, 0, 0), shape, side))):
        filled = np.argwhere(occupied[tuple(map(slice, corner // block, (corner + side) // block))])
        if len(filled):
            low, high = filled.min(0) * block, (filled.max(0) + 1) * block
            cores.append(
                (corner + low - low % SIDE_MULTIPLE, corner + high + -high % SIDE_MULTIPLE)
            )
    return cores


def scan(
    prepared: DensityMap, channels: int, digest: Callable[[np.ndarray, np.ndarray], Found]
) -> list[Found]:
    """What `digest` keeps of each tile, from its (3,) corner and (x, y, z, channels) cells."""
    occupied = occupied_blocks(block_energy(prepared))
    cores, done = _cores(prepared, occupied), count(1)
    near_protein = np.pad(ndimage.binary_dilation(occupied), (0, SIDE_MULTIPLE))
    inner = slice(HALO // CELL, -HALO // CELL)

    def look(core: tuple[np.ndarray, np.ndarray]) -> Found:
        low, high = core
        cells = networks().grid(cut_tile(prepared.values, low - HALO, high + HALO), channels)
        report_progress(next(done) / len(cores))
        cells = cells[inner, inner, inner]
        # Seen a tile at a time, strong noise can pass for weak protein. The whole map knows better.
        blocks = map(np.floor_divide, map(np.arange, low, high, [CELL] * 3), block_shape(prepared))
        cells[~near_protein[np.ix_(*blocks)], GRID["ca"]] = -np.inf
        return digest(low, cells)

    return map_in_threads(look, cores)
