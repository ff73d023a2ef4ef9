"""What half maps say about a finished model."""

from __future__ import annotations

from typing import TYPE_CHECKING

from topmast_orchestrator.machine import Plan
from topmast_orchestrator.references import Ref
from topmast_orchestrator.refinement import refine_once
from topmast_orchestrator.stage_names import detector, scorer

if TYPE_CHECKING:
    from topmast_core.files.source_file import OutputFiles
    from topmast_core.maps.density import DensityMap
    from topmast_core.structure.model import Model
    from topmast_detector.half_maps import HalfMaps


def check_overfitting(
    plan: Plan, halves: Ref[HalfMaps], backbone: Ref[Model], density: Ref[DensityMap]
) -> Ref[OutputFiles]:
    """`backbone` is in the box's frame, and `density` in the map's."""
    placed = plan.run("model_in_map", scorer.model_in_map, backbone, density)
    if plan.job.settings.refiner == "none":
        return plan.run("cross_validate", detector.cross_validate, halves)
    work = plan.run("work_half", detector.work_half, halves)
    # A variant starts shaken, so that it keeps less of the other half, which it was traced in.
    refined = refine_once(plan, work, "work_half", placed, variant=1)
    return plan.run("cross_validate", detector.cross_validate, halves, refined)
