"""Step 9: all atoms and refinement."""

from topmast_core.settings import Refiner
from topmast_orchestrator.known import Known
from topmast_orchestrator.machine import Plan


def refine_backbone(plan: Plan, known: Known, label: str, model: str) -> dict[str, str]:
    """The all-atom models made from one backbone model, by label."""
    settings = plan.job.settings
    if settings.refiner == Refiner.NONE:
        return {label: model}
    name = f"refine/{label}"
    return {
        label: plan.run(
            name, "refiner.refine", known.density, model, resolution=settings.resolution
        )
    }


def refine(plan: Plan) -> str:
    """The protocol of `topmast refine`."""
    raise NotImplementedError
