"""Reading and writing MRC/CCP4 maps."""

import bz2
import gzip
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import mrcfile
import numpy as np
from mrcfile.dtypes import HEADER_DTYPE
from mrcfile.utils import data_dtype_from_header
from scipy import ndimage

from topmast_core.errors import InputError
from topmast_core.files.atomic import atomic_path
from topmast_core.files.source_file import OutputFile, SourceFile
from topmast_core.maps.density import DensityMap
from topmast_core.maps.header import Grid, grid_of, is_unsigned, parse_header, place_at, sides

DECOMPRESSORS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open}
NEGLIGIBLE_SHIFT = 0.01  # voxels


class TruncatedMapError(InputError):
    """The file ends early, as one does that is still being written."""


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
        if not _fill(data, stream, HEADER_DTYPE.itemsize + int(header.nsymbt)):
            _fill(data, stream, _data_offset(header, stream.tell() - data.nbytes))
        stream.read(1)  # a compressed file's checksum is verified at its end
    if header.mode == 0 and is_unsigned(header, data):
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
            f"{file.name} is {sides(own.values.shape)} voxels, but {of.name} is "
            f"{sides(grid.shape)}; resample it on the map's grid."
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
            header = parse_header(stream.read(HEADER_DTYPE.itemsize), name)
            grid = grid_of(header, name, voxel_size)
            if not decompress:
                size = grid.shape.prod() * data_dtype_from_header(header).itemsize
                _data_offset(header, path.stat().st_size - size)
            yield header, grid, stream
    except EOFError as error:
        raise TruncatedMapError(f"{name} is truncated: it ends before its last voxel.") from error
    except ValueError as error:
        raise InputError(f"{name} {error}.") from error
    except (OSError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or "its compressed data is damaged"
        raise InputError(f"{name} cannot be read: {cause}.") from error


def _fill(data: np.ndarray, stream: Any, offset: int) -> bool:
    """False if the stream ends first. By sections, since a decompressor copies what it reads."""
    stream.seek(offset)
    return all(stream.readinto(part.reshape(-1).view(np.uint8)) == part.nbytes for part in data)


def _data_offset(header: Any, spare: int) -> int:
    """Where the voxels start in a file that has `spare` bytes besides them."""
    if spare == HEADER_DTYPE.itemsize:  # some early EMDB maps lack the symmetry that they announce
        return spare
    if spare < (offset := HEADER_DTYPE.itemsize + int(header.nsymbt)):
        raise EOFError
    return offset


def write_map(density: DensityMap, path: Path, dtype: type = np.float32) -> None:
    """The origin is stored as start indices if it can be, since not every program reads more.

    A map for the user is therefore first put `on_whole_voxels`.
    """
    starts = density.origin / density.voxel_size
    with atomic_path(path) as scratch, mrcfile.new(scratch) as mrc:
        mrc.set_data(np.ascontiguousarray(density.values.T, dtype))
        mrc.header.label[0] = b"Topmast"  # in place of the time, so that equal maps are equal files
        if np.allclose(starts, np.rint(starts), rtol=0, atol=1e-4):
            place_at(mrc.header, np.rint(starts).astype(int))
        else:
            mrc.header.origin = tuple(density.origin)
        mrc.voxel_size = tuple(density.voxel_size)


def on_whole_voxels(density: DensityMap) -> DensityMap:
    """The same density in the same place, on voxels that start indices can state.

    Coot and Servalcat read no other origin.
    """
    starts = density.origin / density.voxel_size
    shift, values = starts - np.rint(starts), density.values
    if np.abs(shift).max() > NEGLIGIBLE_SHIFT:
        from scipy import fft

        spectrum = fft.rfftn(values)
        ndimage.fourier_shift(spectrum, shift, n=values.shape[-1], output=spectrum)
        values = fft.irfftn(spectrum, values.shape, overwrite_x=True)
    return density.replace(values=values, origin=np.rint(starts) * density.voxel_size)


def map_bytes(density: DensityMap, dtype: type = np.float32) -> np.ndarray:
    """(bytes,) of an MRC file."""
    with tempfile.TemporaryDirectory() as folder:
        write_map(density, path := Path(folder) / "map.mrc", dtype)
        return np.fromfile(path, np.uint8)


def map_file(name: str, density: DensityMap) -> OutputFile:
    return OutputFile(name=name, content=map_bytes(on_whole_voxels(density)))
