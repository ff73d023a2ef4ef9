"""Steps 4 and 6: fragments from predicted models."""

from topmast_orchestrator.known import Known
from topmast_orchestrator.machine import Plan


def predicted_pools(
    plan: Plan, known: Known, traced: list[str], model: str
) -> dict[str, list[str]]:
    """Step 7's further pools of libraries, by label, given the traced libraries and their model."""
    return {}
