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
    span_scatter: float  # and between the spans of one map


RULERS = _Ruler("H", 7, 10.61, 0.87, 0.004, 0.05), _Ruler("E", 1, 3.795, 0.68, 0.009, 0.04)
FEWEST_SPANS = 8
TRIMMED = 0.1  # of the spans, at each end
TOLERANCE, LEAST_SIGMAS = 0.012, 1.8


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
        run = np.convolve(kinds == ruler.kind, np.ones(ruler.steps + 1))[ruler.steps :]
        lengths = spans(model, ruler.steps)[run > ruler.steps]
        lengths = np.sort(lengths[~np.isnan(lengths)])
        if (count := len(lengths)) >= FEWEST_SPANS:
            usual = lengths[int(TRIMMED * count) : count - int(TRIMMED * count)].mean()
            own = 1 / (ruler.map_scatter**2 + ruler.span_scatter**2 / count)
            total, weight = total + own * (usual / ruler.length - 1) / ruler.response, weight + own
    error = total / weight if weight else 0.0
    return float(error) if abs(error) > TOLERANCE and error**2 * weight > LEAST_SIGMAS**2 else 0.0
