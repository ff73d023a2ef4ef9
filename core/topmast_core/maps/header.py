"""What an MRC/CCP4 header says, as programs really write it."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from mrcfile.dtypes import HEADER_DTYPE
from mrcfile.utils import spacegroup_is_volume_stack

MAX_VOXELS = 1200**3
MAX_BOX = 1500**3  # Å³
MIN_SIDE = 8  # voxels
VOXEL_SIZES = (0.1, 4.0)  # Å; no chain can be traced on coarser ones
REAL_MODES = (0, 1, 2, 6, 12)
STACK_SUFFIXES = (".mrcs", ".st")  # RELION's and IMOD's stacks have the header of a volume
FARTHEST = 1e6  # Å; a position beyond this is memory that the writer left unset
CHIMERAX_REACH = 10  # sides of the cell or box, beyond which ChimeraX ignores start indices
LARGEST_CELL = 640**3  # voxels; Coot fills the whole cell, with 1 GB for this many
COOT_LARGEST_VALUE = 10_000  # in a cryo-EM map, Coot sets any beyond it to zero
COOT_REPEATS = b"APPLY-SYMMETRY::"  # a label that makes Coot treat a map as it does a crystal's


@dataclass(frozen=True)
class Grid:
    """Where a file's voxels lie. Each array is (3,), as x, y, z."""

    stored_axes: np.ndarray  # 0 for the file's columns, 1 for its rows, 2 for its sections
    shape: np.ndarray
    origin: np.ndarray  # Å
    voxel_size: np.ndarray  # Å
    chimerax_differs: str | None  # why ChimeraX shows the map elsewhere, if it does


def parse_header(start: bytes, name: str) -> Any:
    """From a file's first bytes. A ValueError says what the file is, if it is no usable map."""
    if start and b"\0" not in start:
        raise ValueError("is text, not a map; the map comes first, and then the FASTA or model")
    if len(start) < HEADER_DTYPE.itemsize:
        raise EOFError
    # Real files lack their stamps or have the wrong ones, so the box's sides tell the byte order.
    order = min("<>", key=lambda order: np.frombuffer(start, f"{order}u4", 3).max())
    header = np.frombuffer(start, HEADER_DTYPE.newbyteorder(order)).reshape(()).view(np.recarray)
    _check_contents(header, name)
    return header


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
    volumes = spacegroup_is_volume_stack(header.ispg) and header.mz < header.nz
    if images or volumes or name.lower().endswith(STACK_SUFFIXES):
        raise ValueError("is an image or a stack, not a 3D map")
    if counts.min() < MIN_SIDE:
        raise ValueError(f"is only {sides(counts)} voxels, too small to hold a protein")
    if counts.prod(dtype=float) > MAX_VOXELS:
        raise ValueError(f"is {sides(counts)} voxels, past the limit of 1200³")
    angles = np.array(header.cellb.tolist())
    if angles.any() and not np.allclose(angles, 90, atol=0.01):
        listed = ", ".join(f"{angle:g}" for angle in angles)
        raise ValueError(f"is a crystal's map, with cell angles {listed}, not a cryo-EM map")


def grid_of(header: Any, name: str, voxel_size: float | None) -> Grid:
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
    starts = np.array([header.nxstart, header.nystart, header.nzstart])[order]
    stated, started = _if_set(np.array(header.origin.tolist())), _if_set(starts * voxels)
    origin = stated if stated.any() else started
    if np.abs(starts).max() > CHIMERAX_REACH * max(*shape, *sampling.tolist()):
        started = np.zeros(3)
    return Grid(order, shape, origin, voxels, _chimerax_differs(header, name, origin, started))


def _if_set(position: np.ndarray) -> np.ndarray:
    """Zero in place of NaN and the like, which RELION 2.0 left in the origin."""
    return position if (np.abs(position) < FARTHEST).all() else np.zeros(3)


def _chimerax_differs(
    header: Any, name: str, origin: np.ndarray, started: np.ndarray
) -> str | None:
    """`started` is where ChimeraX puts the map when it goes by the start indices, in Å."""
    if any(label.startswith(b"Chimera rotation: ") for label in header.label):
        return "it turns the map by a rotation in the header's labels"
    if np.allclose(origin, started, atol=0.1):
        return None
    if not np.array_equal(origin, header.origin.tolist()):
        return "it ignores start indices that lie so far from the box"
    if re.search(r"\.(map|ccp4)(\.gz)?$", name):
        return "it reads no origin from a .map or .ccp4 file; name it .mrc"
    if header.map != b"MAP ":
        return "it reads no origin from a header without the MAP stamp"
    return None


def place_at(header: Any, starts: np.ndarray) -> None:
    """State the (3,) indices of a written map's first voxel, so that viewers show it there.

    Coot contours only inside the cell, which starts at zero, so that is made to hold the box.
    Where none can, Coot is told to repeat the cell, at the price of copies beyond the box.
    """
    shape = np.array([header.nx, header.ny, header.nz])
    cell = starts + shape
    held = starts.min() >= 0 and cell.prod(dtype=float) <= max(LARGEST_CELL, shape.prod())
    if not held:
        cell = shape.copy()
        cell[0] = max(cell[0], np.abs(starts).max() // CHIMERAX_REACH + 1)  # one side is enough
    if not held or max(-header.dmin, header.dmax) > COOT_LARGEST_VALUE:
        header.label[header.nlabl] = COOT_REPEATS
        header.nlabl += 1
    header.nxstart, header.nystart, header.nzstart = starts
    header.mx, header.my, header.mz = cell


def is_unsigned(header: Any, data: np.ndarray) -> bool:
    """Older programs wrote bytes unsigned. Read the wrong way, a map jumps by 256."""
    if header.dmin < header.dmax:
        return bool(header.dmax > 127)
    rows = data[:: max(len(data) // 16, 1)]
    signed, unsigned = (np.abs(np.diff(rows.view(kind).astype(np.int16))).sum() for kind in "bB")
    return bool(unsigned < signed)


def sides(shape: Any) -> str:
    return "×".join(map(str, shape))
