"""What half maps say about a finished model."""

from topmast_orchestrator.known import Known
from topmast_orchestrator.machine import Plan


def check_overfitting(plan: Plan, known: Known, backbone: str) -> list[str]:
    """Tasks whose files are to be delivered."""
    return []
