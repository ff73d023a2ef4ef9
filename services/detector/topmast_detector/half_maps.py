"""Resolution and sharpening from half maps, after Rosenthal and Henderson (2003)."""

import numpy as np
from scipy import ndimage

from topmast_core.errors import InputError
from topmast_core.files.source_file import OutputFiles, SourceFile
from topmast_core.maps.blocks import block_shape
from topmast_core.maps.density import DensityMap
from topmast_core.maps.mrc import map_file, read_companion
from topmast_core.maps.shells import BROADEST, ShellCorrelation, Shells
from topmast_core.record import Record
from topmast_core.results.half_maps import GOLD_STANDARD, SHARPENED_MAP_FILE
from topmast_core.results.survey import Survey
from topmast_core.stage import give_notice
from topmast_detector.solvent import particle_blocks, solvent_level

MASK_SOFTNESS = 3.0  # Å; so soft a mask adds no correlation of its own
LEAST_COARSE_FSC = 0.5  # true halves agree almost perfectly out to 10 Å
FEWEST_SHELLS = 4  # that a B factor is fitted to
CUTOFF_WIDTH = 0.02  # 1/Å, over which the map fades out past its resolution


class HalfMaps(Record):
    """Both halves, on the voxels of the loaded map."""

    first: DensityMap
    second: DensityMap
    fsc: ShellCorrelation
    resolution: float  # Å
    sharpening: float  # Å², the B factor that the loaded map needs


def compare_halves(
    density: DensityMap,
    file: SourceFile,
    halves: list[SourceFile],
    *,
    voxel_size: float | None = None,
    flip: bool = False,
    resolution: float | None = None,
) -> HalfMaps:
    """`density` is what `load_map` made of `file`. A stated `resolution` overrides the FSC's."""
    names = " and ".join(half.name for half in halves)
    first, second = (
        _cut_like(density, read_companion(half, file, voxel_size, flip=flip)) for half in halves
    )
    if np.array_equal(first.values, second.values):
        raise InputError(f"{names} are the same map, not two halves.")
    shells, mask = Shells(density), _loose_mask(density)
    whole, *parts = (shells.transform(each.values * mask) for each in (density, first, second))
    fsc = shells.correlation(*parts)
    if fsc.correlations[fsc.frequencies <= 1 / BROADEST].mean() < LEAST_COARSE_FSC:
        raise InputError(
            f"{names} do not agree even at {BROADEST:g} Å; are they halves of one map?"
        )
    resolution = resolution or round(fsc.crossing(GOLD_STANDARD), 2)
    sharpening = _flattening_b(shells, whole, fsc, resolution)
    if not flip:
        give_notice(
            f"The half maps' FSC is {GOLD_STANDARD} at {fsc.crossing(GOLD_STANDARD):.2f} Å; the "
            f"map is weighted by it, and sharpened with B = {sharpening:.0f} Å²."
        )
    return HalfMaps(
        first=first, second=second, fsc=fsc, resolution=resolution, sharpening=sharpening
    )


def sharpen(density: DensityMap, halves: HalfMaps) -> DensityMap:
    shells, frequencies = Shells(density), halves.fsc.frequencies
    limit = 1 / halves.resolution
    fading = np.interp(frequencies, (limit, limit + CUTOFF_WIDTH), (1, 0))
    boost = np.exp(-halves.sharpening / 4 * np.minimum(frequencies, limit) ** 2)
    factors = shells.spread(_figure_of_merit(halves.fsc) * boost * fading)
    return density.replace(values=shells.invert(shells.transform(density.values) * factors))


def sharpened_map(density: DensityMap) -> OutputFiles:
    return OutputFiles(files=(map_file(SHARPENED_MAP_FILE, density),))


def survey_with_halves(survey: Survey, halves: HalfMaps) -> Survey:
    """A measured resolution takes the place of the network's estimate."""
    return survey.replace(resolution=round(halves.resolution, 1))


def _cut_like(density: DensityMap, half: DensityMap) -> DensityMap:
    low = np.rint(half.to_voxels(density.origin))
    part = half.cropped(low, low + density.values.shape)
    return part.replace(values=part.values - solvent_level(half.values))


def _loose_mask(density: DensityMap) -> np.ndarray:
    """(x, y, z) 1 over the particle and a few Å round it."""
    blocks = ndimage.binary_dilation(particle_blocks(density))
    axes = zip(density.values.shape, block_shape(density), strict=True)
    mask = blocks[np.ix_(*(np.arange(side) // block for side, block in axes))].astype(np.float32)
    return ndimage.gaussian_filter(mask, MASK_SOFTNESS / density.voxel_size, mode="constant")


def _figure_of_merit(fsc: ShellCorrelation) -> np.ndarray:
    """(shells,) C_ref: the correlation of the whole map with a perfect one."""
    correlations = fsc.correlations.clip(0, 1)
    return np.sqrt(2 * correlations / (1 + correlations))


def _flattening_b(
    shells: Shells, coefficients: np.ndarray, fsc: ShellCorrelation, resolution: float
) -> float:
    """Å², from the Guinier plot. It is near 0 for a map that is sharpened already."""
    signal = np.sqrt(shells.power(coefficients, coefficients)) * _figure_of_merit(fsc)
    # A map that is filtered already would look steep where its filter falls.
    used = (fsc.frequencies > 1 / BROADEST) & (fsc.frequencies < 1 / resolution)
    used &= (fsc.correlations > 0.5) & (signal > 0)
    if used.sum() < FEWEST_SHELLS:
        return 0.0
    slope = np.polyfit(fsc.frequencies[used] ** 2, np.log(signal[used]), 1)[0]
    return round(min(4 * float(slope), 0.0), 1)
