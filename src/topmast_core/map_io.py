"""Reading and writing MRC/CCP4 maps."""

import warnings
import zlib
from pathlib import Path
from typing import Any

import mrcfile
import numpy as np

from topmast_core.density import DensityMap
from topmast_core.errors import InputError
from topmast_core.files import atomic_path
from topmast_core.source_file import SourceFile

MAX_VOXELS = 1200**3
MAX_BOX = 1500**3  # Å³
MIN_SIDE = 8  # voxels
VOXEL_SIZES = (0.1, 4.0)  # Å; no chain can be traced on coarser ones
REAL_MODES = (0, 1, 2, 6, 12)


def read_map(file: SourceFile, voxel_size: float | None = None) -> DensityMap:
    """The map in a file, compressed or not. `voxel_size` in Å overrides the header's."""
    header, _ = _open(file, header_only=True)
    try:
        order, origin, voxels = _geometry(header, voxel_size)
    except ValueError as error:
        raise InputError(f"{file.name} {error}.") from error
    _, data = _open(file, header_only=False)
    if data is None:
        raise InputError(f"{file.name} is truncated: it holds fewer voxels than its header says.")
    if header.mode == 0 and header.dmax > 127:  # older programs wrote bytes unsigned
        data = data.view(np.uint8)
    low, high = data.min(), data.max()
    if not np.isfinite([low, high]).all():
        raise InputError(f"{file.name} holds NaN or infinite values.")
    if low == high:
        raise InputError(f"{file.name} is flat: every voxel is {low:g}.")
    return DensityMap(values=data.T.transpose(order), origin=origin, voxel_size=voxels)


def _open(file: SourceFile, header_only: bool) -> tuple[Any, np.ndarray | None]:
    try:
        # Permissive, since real files often lack their stamps; `_geometry` does the checking.
        with (
            warnings.catch_warnings(action="ignore"),
            mrcfile.open(file.path, permissive=True, header_only=header_only) as mrc,
        ):
            return mrc.header, mrc.data
    except EOFError as error:
        raise InputError(f"{file.name} is truncated: its compressed data ends early.") from error
    except (ValueError, OSError, OverflowError, zlib.error) as error:
        raise InputError(f"{file.name} is not an MRC or CCP4 map.") from error


def _geometry(header: Any, voxel_size: float | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which stored axis is x, y and z; then origin and voxel size in Å, each (3,) as x, y, z."""
    axes = np.array([header.mapc, header.mapr, header.maps])
    counts = np.array([header.nx, header.ny, header.nz], np.int64)
    if not axes.any():  # left blank by programs that know only the usual order
        axes = np.array([1, 2, 3])
    if sorted(axes) != [1, 2, 3] or counts.min() < 1:
        raise ValueError("is not an MRC or CCP4 map")
    if header.mode not in REAL_MODES:
        raise ValueError(f"has MRC mode {header.mode}, which is not a map of real values")
    if header.nz == 1 or header.ispg > 400 or (header.ispg == 0 and header.mz == 1):
        raise ValueError("is an image or a stack, not a 3D map")
    size = "×".join(map(str, counts))
    if counts.min() < MIN_SIDE:
        raise ValueError(f"is only {size} voxels, too small to hold a protein")
    if counts.prod(dtype=float) > MAX_VOXELS:
        raise ValueError(f"is {size} voxels, past the limit of 1200³")
    angles = np.array(header.cellb.tolist())
    if angles.any() and not np.allclose(angles, 90, atol=0.01):
        listed = ", ".join(f"{angle:g}" for angle in angles)
        raise ValueError(f"is a crystal's map, with cell angles {listed}, not a cryo-EM map")

    order = np.argsort(axes)
    sampling = np.array([header.mx, header.my, header.mz])
    voxels = np.array(header.cella.tolist()) / np.where(sampling > 0, sampling, counts[order])
    if voxel_size:
        voxels = np.full(3, voxel_size)
    if not ((voxels >= VOXEL_SIZES[0]) & (voxels <= VOXEL_SIZES[1])).all():
        raise ValueError(
            f"has voxels of {' × '.join(f'{side:.3g}' for side in voxels)} Å, outside "
            f"{VOXEL_SIZES[0]:g} to {VOXEL_SIZES[1]:g} Å; --voxel-size overrides the header"
        )
    if (counts[order] * voxels).prod() > MAX_BOX:
        raise ValueError("has a box past the limit of 1500³ Å³")
    origin = np.array(header.origin.tolist())
    if not np.isfinite(origin).all():
        raise ValueError("has an origin that is not a number")
    starts = np.array([header.nxstart, header.nystart, header.nzstart])[order]
    return order, origin if origin.any() else starts * voxels, voxels


def write_map(density: DensityMap, path: Path) -> None:
    with atomic_path(path) as scratch, mrcfile.new(scratch) as mrc:
        mrc.set_data(np.ascontiguousarray(density.values.T))
        mrc.voxel_size = tuple(density.voxel_size)
        mrc.header.origin = tuple(density.origin)
