"""Checking a map's voxel size against the geometry of the chain that was traced in it.

The detector pulls each residue towards ideal geometry, so most distances show only part of a scale
error. Those along a helix or a strand show the most, and vary least between proteins.
"""

from dataclasses import dataclass

import numpy as np

from topmast_core.density import DensityMap
from topmast_core.model import Model
from topmast_core.secondary_structure import secondary_structure, spans
from topmast_core.stage import give_notice
from topmast_core.survey import VoxelCheck


@dataclass(frozen=True)
class _Ruler:
    kind: str  # of secondary structure
    steps: int  # between the two Cα
    length: float  # Å, as detected on maps of the right scale
    response: float  # the share of a scale error that it shows
    map_scatter: float  # of the scale error that it gives, between maps


RULERS = _Ruler("H", 7, 10.59, 0.9, 0.004), _Ruler("E", 1, 3.797, 0.67, 0.009)
FEWEST_SPANS = 10
SPANS_PER_SAMPLE = 4  # neighbouring spans repeat each other's errors
MAD_TO_SIGMA = 1.48
TOLERANCE, LEAST_SIGMAS = 0.012, 1.5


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
            spread = MAD_TO_SIGMA * np.median(np.abs(errors - np.median(errors)))
            own = 1 / (ruler.map_scatter**2 + SPANS_PER_SAMPLE * spread**2 / len(errors))
            total, weight = total + own * np.median(errors), weight + own
    error = total / weight if weight else 0.0
    return float(error) if abs(error) > TOLERANCE and error**2 * weight > LEAST_SIGMAS**2 else 0.0
