"""Whether refinement fits noise: refine in one half map, and compare with the other."""

import numpy as np

from topmast_core.files.source_file import OutputFile, OutputFiles
from topmast_core.maps.density import DensityMap
from topmast_core.maps.model_density import map_model_fsc
from topmast_core.maps.shells import BROADEST, ShellCorrelation
from topmast_core.results.half_maps import HALF_MAPS_FILE, CrossValidation, Curve, HalfMapResult
from topmast_core.stage import give_notice
from topmast_core.structure.model import Model
from topmast_detector.half_maps import HalfMaps, sharpen

WIDEST_GAP = 0.1  # of FSC; a rule of thumb, since every refinement favours its own half a little


def work_half(halves: HalfMaps) -> DensityMap:
    return sharpen(halves.first, halves)


def cross_validate(halves: HalfMaps, model: Model | None = None) -> OutputFiles:
    """`model` was refined in the work half. Without one, only the halves' own FSC is given."""
    result = HalfMapResult(
        resolution=halves.resolution,
        sharpening=halves.sharpening,
        halves=_curve(halves.fsc),
        cross_validation=_compare(halves, model) if model else None,
    )
    return OutputFiles(files=(OutputFile.of_text(HALF_MAPS_FILE, result.model_dump_json() + "\n"),))


def _compare(halves: HalfMaps, model: Model) -> CrossValidation:
    work, free = (map_model_fsc(half, model) for half in (halves.first, halves.second))
    used = (work.frequencies > 1 / BROADEST) & (work.frequencies <= 1 / halves.resolution)
    gap = float((work.correlations - free.correlations)[used].sum() / max(used.sum(), 1))
    overfits = gap > WIDEST_GAP
    give_notice(
        f"{'REFINEMENT OVERFITS' if overfits else 'Refinement does not overfit'}: a model refined "
        f"in one half map has a mean FSC gap of {gap:.3f} between the two."
    )
    return CrossValidation(
        work=_curve(work), free=_curve(free), gap=round(gap, 3), overfits=overfits
    )


def _curve(fsc: ShellCorrelation) -> Curve:
    frequencies, values = np.round(np.array([fsc.frequencies, fsc.correlations], float), 4).tolist()
    return Curve(frequencies=frequencies, fsc=values)
