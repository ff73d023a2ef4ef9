"""A map summed up in small cubes, so that it can be judged as a whole at little cost."""

from collections.abc import Callable

import numpy as np
from scipy import ndimage

from topmast_core.maps.density import DensityMap

BLOCK = 4.0  # Å, the side of a block


def block_shape(density: DensityMap) -> np.ndarray:
    """(3,) voxels along each side of a block."""
    return np.maximum(np.rint(BLOCK / density.voxel_size), 1).astype(int)


def per_block(
    density: DensityMap, combine: np.ufunc, of: Callable[[np.ndarray], np.ndarray] = np.asarray
) -> np.ndarray:
    """(x, y, z) in blocks: the voxels, or a function `of` them, combined within each block."""
    bx, by, bz = block_shape(density)
    nx, ny, nz = density.values.shape
    planes = []
    for x in range(0, nx, bx):  # slab by slab, so that the map is never copied
        plane = combine.reduce(of(density.values[x : x + bx]))
        rows = combine.reduceat(plane, np.arange(0, nz, bz), axis=1)
        planes.append(combine.reduceat(rows, np.arange(0, ny, by), axis=0))
    return np.array(planes)


def block_means(density: DensityMap, of: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """(x, y, z) in blocks: the mean of a function `of` the voxels. The last blocks may be short."""
    axes = zip(density.values.shape, block_shape(density), strict=True)
    x, y, z = np.ix_(*(np.bincount(np.arange(side) // block) for side, block in axes))
    return per_block(density, np.add, of) / (x * y * z).astype(np.float32)


def on_voxels(field: np.ndarray, density: DensityMap) -> np.ndarray:
    """An (x, y, z) field in blocks, interpolated at a map's voxels."""
    field = field.astype(np.float32)
    for axis, block in enumerate(block_shape(density)):
        stepped = field.take(np.arange(density.values.shape[axis]) // block, axis)
        field = ndimage.uniform_filter1d(stepped, block, axis)
    return field
