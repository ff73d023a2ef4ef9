"""Finding out which proteins a map holds."""

from topmast_orchestrator.known import Known
from topmast_orchestrator.machine import Plan


def identify(plan: Plan, known: Known, graph: str) -> tuple[Known, list[str]]:
    """The inputs with any proteins that a database adds, and tasks whose files are to be delivered."""
    return known, []
