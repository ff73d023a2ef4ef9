"""Finding out which proteins a map holds."""

from dataclasses import replace

from topmast_orchestrator.known import Known
from topmast_orchestrator.machine import Plan


def load_database(plan: Plan) -> str | None:
    if "database" not in plan.job.inputs:
        return None
    return plan.run("load_database", "assembler.load_database", "database")


def identify(plan: Plan, known: Known, graph: str) -> tuple[Known, list[str]]:
    """The inputs with the proteins that a database adds, and tasks whose files are delivered."""
    if not (database := load_database(plan)):
        return known, []
    nothing = plan.run("no_model", "assembler.no_model")
    traced = plan.run("trace_blind", "tracer.add_unsequenced", graph, nothing, guess=True)
    readings = plan.run("read_blind", "detector.read_model", known.prepared, traced)
    search = plan.run(
        "search_database", "assembler.search_database", database, known.sequences, traced, readings
    )
    sequences = plan.run("proteins_found", "assembler.proteins_found", search)
    return replace(known, sequences=sequences), [plan.run("hits", "assembler.hits_file", search)]
