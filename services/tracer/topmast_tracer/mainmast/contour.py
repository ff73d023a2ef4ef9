"""The contour level, of which the thresholds for dense points are shares."""

import numpy as np
from scipy import ndimage

from topmast_core.errors import InputError, NothingBuiltError
from topmast_core.files.source_file import SourceFile
from topmast_core.maps.density import DensityMap
from topmast_core.maps.mrc import read_map
from topmast_core.sequences.entities import PolymerEntity
from topmast_core.stage import give_notice
from topmast_tracer.mainmast.scope import check_room

ENVELOPE_BLUR = 3.0  # Å
STRONG_VOLUME = 2000  # Å³: what so much reaches is strong protein; less could be a hot spot
ENVELOPE_LEVEL = 0.6  # of strong protein
RESIDUE_VOLUME = 135.0  # Å³ of the envelope
ENCLOSED = 0.2  # of the envelope is over the contour: the backbone and the firmer side chains
MOST_ENCLOSED = 1.5  # envelopes, by a contour that the user gives


def scale_to_contour(
    density: DensityMap,
    file: SourceFile,
    protein: PolymerEntity,
    *,
    contour: float | None = None,
    voxel_size: float | None = None,
) -> DensityMap:
    """The map on 1 Å voxels, on a scale where the contour is 1.

    `contour` is in the units of the `file` that the map was loaded from. Loading shifts, masks
    and may sharpen a map, so a level is carried between the two by the volume that it encloses.
    """
    fine = density.resampled(1.0)
    envelope = _envelope(fine.values)
    if not envelope.any():
        raise NothingBuiltError("The map has no density above its solvent; is it inverted?")
    check_room(envelope.sum() / RESIDUE_VOLUME, protein)
    corners = density.to_points(np.array([[0, 0, 0], np.subtract(density.values.shape, 1)]))
    as_filed = read_map(file, voxel_size, box=corners).values[density.values != 0]
    voxel_volume = density.voxel_size.prod()
    if contour is None:
        volume = (fine.values > np.quantile(fine.values[envelope], 1 - ENCLOSED)).sum()
        found = _level_enclosing(as_filed, volume / voxel_volume)
        give_notice(f"The contour level found is {found:.3g}; --contour overrides it.")
    else:
        volume = (as_filed > contour).sum() * voxel_volume
        if volume < RESIDUE_VOLUME:
            raise InputError(f"--contour {contour:g} is above the density of {file.name}.")
    level = _level_enclosing(fine.values, volume)
    if contour is not None and (level <= 0 or volume > MOST_ENCLOSED * envelope.sum()):
        raise InputError(f"--contour {contour:g} is so low that it takes in {file.name}'s solvent.")
    if level <= 0:
        raise NothingBuiltError("The map has too little density to trace.")
    return fine.replace(values=fine.values / level)


def _envelope(values: np.ndarray) -> np.ndarray:
    """(x, y, z) the 1 Å voxels that are inside protein."""
    strength = np.sqrt(ndimage.gaussian_filter(np.maximum(values, 0) ** 2, ENVELOPE_BLUR))
    return strength > ENVELOPE_LEVEL * _level_enclosing(strength, STRONG_VOLUME)


def _level_enclosing(values: np.ndarray, voxels: float) -> float:
    return float(np.quantile(values, max(1 - voxels / values.size, 0)))
