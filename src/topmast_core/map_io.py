"""Reading and writing MRC/CCP4 maps."""

import bz2
import gzip
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mrcfile
import numpy as np
from mrcfile.dtypes import HEADER_DTYPE
from mrcfile.utils import data_dtype_from_header

from topmast_core.density import DensityMap
from topmast_core.errors import InputError
from topmast_core.files import atomic_path
from topmast_core.source_file import OutputFile, SourceFile

MAX_VOXELS = 1200**3
MAX_BOX = 1500**3  # Å³
MIN_SIDE = 8  # voxels
VOXEL_SIZES = (0.1, 4.0)  # Å; no chain can be traced on coarser ones
REAL_MODES = (0, 1, 2, 6, 12)
STACK_SUFFIXES = (".mrcs", ".st")  # RELION's and IMOD's stacks have the header of a volume
DECOMPRESSORS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open}


class TruncatedMapError(InputError):
    """The file ends early, as one does that is still being written."""


@dataclass(frozen=True)
class Grid:
    """Where a file's voxels lie. Each array is (3,), as x, y, z."""

    stored_axes: np.ndarray  # 0 for the file's columns, 1 for its rows, 2 for its sections
    shape: np.ndarray
    origin: np.ndarray  # Å
    voxel_size: np.ndarray  # Å


def read_grid(path: Path, name: str, voxel_size: float | None = None) -> Grid:
    """Refuses at once whatever the header and the file's size show to be unusable."""
    with _opened(path, name, voxel_size) as (_, grid, _):
        return grid


def read_map(
    file: SourceFile,
    voxel_size: float | None = None,
    *,
    flip: bool = False,
    box: np.ndarray | None = None,
) -> DensityMap:
    """The map in a file, compressed or not. `voxel_size` in Å overrides the header's.

    `flip` mirrors it as `DensityMap.flipped` does; it is then cut to `box`, (2, 3) corners in Å.
    """
    with _opened(file.path, file.name, voxel_size) as (header, grid, stream):
        data = np.empty((header.nz, header.ny, header.nx), data_dtype_from_header(header))
        stream.seek(HEADER_DTYPE.itemsize + int(header.nsymbt))
        for section in data:
            if stream.readinto(section.reshape(-1).view(np.uint8)) < section.nbytes:
                raise EOFError
        stream.read(1)  # a compressed file's checksum is verified at its end
    if header.mode == 0 and _is_unsigned(header, data):
        data = data.view(np.uint8)
    low, high = data.min(), data.max()
    if not np.isfinite([low, high]).all():
        raise InputError(f"{file.name} holds NaN or infinite values.")
    if low == high:
        raise InputError(f"{file.name} is flat: every voxel is {low:g}.")
    values = data.T.transpose(grid.stored_axes)[:, :, :: -1 if flip else 1]
    # Unvalidated, so that only the voxels that are wanted get copied.
    view = DensityMap.model_construct(values=values, origin=grid.origin, voxel_size=grid.voxel_size)
    if box is None:
        return view.replace()
    first, last = np.rint(view.to_voxels(box))
    return view.cropped(first, last + 1)


def read_companion(
    file: SourceFile, of: SourceFile, voxel_size: float | None = None, *, flip: bool = False
) -> DensityMap:
    """A mask or half map, laid voxel for voxel on the map that it belongs to.

    Its own voxel size is passed over: post-processing recalibrates only the map's.
    """
    grid = read_grid(of.path, of.name, voxel_size)
    own = read_map(file, float(grid.voxel_size[0]), flip=flip)
    if own.values.shape != tuple(grid.shape):
        raise InputError(
            f"{file.name} is {_sides(own.values.shape)} voxels, but {of.name} is "
            f"{_sides(grid.shape)}; resample it on the map's grid."
        )
    if own.origin.any() and not np.allclose(own.origin, grid.origin, rtol=0.05, atol=0.5):
        raise InputError(f"{file.name} has another origin than {of.name}.")
    return own.replace(origin=grid.origin, voxel_size=grid.voxel_size)


@contextmanager
def _opened(path: Path, name: str, voxel_size: float | None) -> Iterator[tuple[Any, Grid, Any]]:
    """A file's checked header, its grid and its decompressed bytes."""
    try:
        with path.open("rb") as raw:
            decompress = DECOMPRESSORS.get(raw.peek(2)[:2])
            stream = decompress(raw) if decompress else raw
            header = _header(stream.read(HEADER_DTYPE.itemsize))
            _check_contents(header, name)
            grid = _grid(header, voxel_size)
            size = grid.shape.prod() * data_dtype_from_header(header).itemsize + header.nsymbt
            if not decompress and path.stat().st_size < HEADER_DTYPE.itemsize + size:
                raise EOFError
            yield header, grid, stream
    except EOFError as error:
        raise TruncatedMapError(f"{name} is truncated: it ends before its last voxel.") from error
    except ValueError as error:
        raise InputError(f"{name} {error}.") from error
    except (OSError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or "its compressed data is damaged"
        raise InputError(f"{name} cannot be read: {cause}.") from error


def _header(start: bytes) -> Any:
    if start and b"\0" not in start:
        raise ValueError("is text, not a map; the map comes first, and then the FASTA or model")
    if len(start) < HEADER_DTYPE.itemsize:
        raise EOFError
    # Real files lack their stamps or have the wrong ones, so the box's sides tell the byte order.
    order = min("<>", key=lambda order: np.frombuffer(start, f"{order}u4", 3).max())
    return np.frombuffer(start, HEADER_DTYPE.newbyteorder(order)).reshape(()).view(np.recarray)


def _axes(header: Any) -> np.ndarray:
    axes = np.array([header.mapc, header.mapr, header.maps])
    return axes if axes.any() else np.array([1, 2, 3])  # left blank by some programs


def _check_contents(header: Any, name: str) -> None:
    counts = np.array([header.nx, header.ny, header.nz], np.int64)
    if sorted(_axes(header)) != [1, 2, 3] or counts.min() < 1 or header.nsymbt < 0:
        raise ValueError("is not an MRC or CCP4 map")
    if header.mode not in REAL_MODES:
        raise ValueError(f"has MRC mode {header.mode}, which is not a map of real values")
    images = header.nz == 1 or (header.ispg == 0 and header.mz == 1 < header.mx)
    volumes = header.ispg > 400 and header.mz < header.nz
    if images or volumes or name.lower().endswith(STACK_SUFFIXES):
        raise ValueError("is an image or a stack, not a 3D map")
    if counts.min() < MIN_SIDE:
        raise ValueError(f"is only {_sides(counts)} voxels, too small to hold a protein")
    if counts.prod(dtype=float) > MAX_VOXELS:
        raise ValueError(f"is {_sides(counts)} voxels, past the limit of 1200³")
    angles = np.array(header.cellb.tolist())
    if angles.any() and not np.allclose(angles, 90, atol=0.01):
        listed = ", ".join(f"{angle:g}" for angle in angles)
        raise ValueError(f"is a crystal's map, with cell angles {listed}, not a cryo-EM map")


def _grid(header: Any, voxel_size: float | None) -> Grid:
    order = np.argsort(_axes(header))
    shape = np.array([header.nx, header.ny, header.nz], np.int64)[order]
    sampling = np.array([header.mx, header.my, header.mz])
    voxels = np.array(header.cella.tolist()) / np.where(sampling > 0, sampling, shape)
    if voxel_size:
        voxels = np.full(3, voxel_size)
    if not ((voxels >= VOXEL_SIZES[0]) & (voxels <= VOXEL_SIZES[1])).all():
        raise ValueError(
            f"has voxels of {' × '.join(f'{side:.3g}' for side in voxels)} Å, outside "
            f"{VOXEL_SIZES[0]:g} to {VOXEL_SIZES[1]:g} Å; --voxel-size overrides the header"
        )
    if (shape * voxels).prod() > MAX_BOX:
        raise ValueError("has a box past the limit of 1500³ Å³")
    origin = np.array(header.origin.tolist())
    if not np.isfinite(origin).all():
        raise ValueError("has an origin that is not a number")
    starts = np.array([header.nxstart, header.nystart, header.nzstart])[order]
    return Grid(order, shape, origin if origin.any() else starts * voxels, voxels)


def _is_unsigned(header: Any, data: np.ndarray) -> bool:
    """Older programs wrote bytes unsigned. Read the wrong way, a map jumps by 256."""
    if header.dmin < header.dmax:
        return bool(header.dmax > 127)
    rows = data[:: max(len(data) // 16, 1)]
    signed, unsigned = (np.abs(np.diff(rows.view(kind).astype(np.int16))).sum() for kind in "bB")
    return bool(unsigned < signed)


def _sides(shape: Any) -> str:
    return "×".join(map(str, shape))


def write_map(density: DensityMap, path: Path, dtype: type = np.float32) -> None:
    """The origin is stored as start indices if it can be, since not every program reads more."""
    starts = density.origin / density.voxel_size
    with atomic_path(path) as scratch, mrcfile.new(scratch) as mrc:
        mrc.set_data(np.ascontiguousarray(density.values.T, dtype))
        mrc.voxel_size = tuple(density.voxel_size)
        mrc.header.label[0] = b"Topmast"  # in place of the time, so that equal maps are equal files
        if np.allclose(starts, np.rint(starts), rtol=0, atol=1e-4):
            mrc.nstart = tuple(np.rint(starts).astype(int))
        else:
            mrc.header.origin = tuple(density.origin)


def map_file(name: str, density: DensityMap, dtype: type = np.float32) -> OutputFile:
    with tempfile.TemporaryDirectory() as folder:
        write_map(density, path := Path(folder) / "map.mrc", dtype)
        return OutputFile(name=name, content=np.fromfile(path, np.uint8))
