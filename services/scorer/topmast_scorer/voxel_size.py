"""Checking a map's voxel size against the geometry of the chain that was traced in it.

The detector pulls each residue towards ideal geometry, so most distances show only part of a scale
error. Those along a helix or a strand show the most, and vary least between proteins.

Where Cα are not resolved, helices are traced too long and strands too short, by 1 to 3%. No number
of spans averages that out, but it shows in uneven steps, which a wrong scale does not cause.
"""

from dataclasses import dataclass

import numpy as np

from topmast_core.algorithms.geometry import CA_STEP
from topmast_core.maps.density import DensityMap
from topmast_core.results.survey import VoxelCheck
from topmast_core.stage import give_notice
from topmast_core.structure.model import Model
from topmast_core.structure.secondary_structure import secondary_structure, spans


@dataclass(frozen=True)
class _Ruler:
    kind: str  # of secondary structure
    steps: int  # between the two Cα
    length: float  # Å, as detected on maps of the right scale
    response: float  # the share of a scale error that it shows
    map_scatter: float  # of the scale error that it gives, between maps


RULERS = _Ruler("H", 7, 10.60, 0.9, 0.004), _Ruler("E", 1, 3.797, 0.67, 0.009)
FEWEST_SPANS = 10
SPANS_PER_SAMPLE = 4  # neighbouring spans repeat each other's errors
MAD_TO_SIGMA = 1.48
# A protein's own helices can be 1% from the usual length, whatever the map.
TOLERANCE, LEAST_SIGMAS = 0.013, 1.5
STEADY = 0.032  # scatter of the Cα steps, as a share, up to which a trace is a fair ruler


def check_voxel_size(density: DensityMap, backbone: Model) -> VoxelCheck:
    """`backbone` must be as traced: refinement would hide the error."""
    used = round(float(density.voxel_size.mean()), 4)
    error = _scale_error(backbone.select("residues", ~backbone.predicted))
    if not error:
        return VoxelCheck(used=used, suggested=None)
    suggested = round(used / (1 + error), 3)
    give_notice(
        f"The chain comes out {abs(error):.1%} too {'large' if error > 0 else 'small'}, so the "
        f"voxel size of {used:g} Å is probably wrong: try --voxel-size {suggested}."
    )
    return VoxelCheck(used=used, suggested=suggested)


def _scale_error(model: Model) -> float:
    """How much too large the model is, or 0 if that cannot be told from chance."""
    if len(model.codes) < 2 * FEWEST_SPANS:
        return 0.0
    kinds, total, weight = secondary_structure(model), 0.0, 0.0
    for ruler in RULERS:
        # The ends of a helix or a strand fray, so a span needs one more residue on each side.
        run = np.convolve(kinds == ruler.kind, np.ones(ruler.steps + 3))[ruler.steps + 1 : -1]
        lengths = spans(model, ruler.steps)[run == ruler.steps + 3]
        errors = (lengths[~np.isnan(lengths)] / ruler.length - 1) / ruler.response
        if len(errors) >= FEWEST_SPANS:
            own = 1 / (ruler.map_scatter**2 + SPANS_PER_SAMPLE * _spread(errors) ** 2 / len(errors))
            total, weight = total + own * np.median(errors), weight + own
    if not weight:
        return 0.0
    error, steps = total / weight, spans(model, 1) / CA_STEP
    tolerance = TOLERANCE * max(_spread(steps[~np.isnan(steps)]) / STEADY, 1) ** 2
    return float(error) if abs(error) > tolerance and error**2 * weight > LEAST_SIGMAS**2 else 0.0


def _spread(values: np.ndarray) -> float:
    """A standard deviation that outliers do not move."""
    return float(MAD_TO_SIGMA * np.median(np.abs(values - np.median(values))))
