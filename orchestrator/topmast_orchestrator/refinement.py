"""Step 9: all atoms and refinement."""

from topmast_orchestrator.known import Known
from topmast_orchestrator.machine import Plan


def refine_backbone(plan: Plan, known: Known, label: str, model: str) -> dict[str, str]:
    """The all-atom models made from one backbone model, by label."""
    return {label: model}


def refine(plan: Plan) -> str:
    """The protocol of `topmast refine`."""
    raise NotImplementedError
