"""What half maps say about a finished model."""

from topmast_core.settings import Refiner
from topmast_orchestrator.machine import Plan
from topmast_orchestrator.refinement import refine_once


def check_overfitting(plan: Plan, halves: str, backbone: str) -> list[str]:
    """Tasks whose files are to be delivered. `backbone` is in the map's frame."""
    refined = []
    if plan.job.settings.refiner != Refiner.NONE:
        work = plan.run("work_half", "detector.work_half", halves)
        # A variant starts shaken, so that it keeps less of the other half, which it was traced in.
        refined = [refine_once(plan, work, "work_half", backbone, variant=1)]
    return [plan.run("cross_validate", "detector.cross_validate", halves, *refined)]
