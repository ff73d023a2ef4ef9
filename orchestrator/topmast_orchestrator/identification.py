"""Finding out which proteins a map holds."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from topmast_orchestrator.machine import Plan
from topmast_orchestrator.references import Ref
from topmast_orchestrator.roles import DATABASE
from topmast_orchestrator.specimen import Specimen
from topmast_orchestrator.stage_names import assembler, detector, tracer

if TYPE_CHECKING:
    from topmast_assembler.database import Database
    from topmast_core.files.source_file import OutputFiles
    from topmast_tracer.graph import ResidueGraph


def load_database(plan: Plan) -> Ref[Database] | None:
    files = plan.given(DATABASE)
    return plan.run("load_database", assembler.load_database, files[0]) if files else None


def identify(
    plan: Plan, specimen: Specimen, graph: Ref[ResidueGraph]
) -> tuple[Specimen, list[Ref[OutputFiles]]]:
    """The specimen with the proteins that a database adds, and the files that list them."""
    if not (database := load_database(plan)):
        return specimen, []
    nothing = plan.run("no_model", assembler.no_model)
    traced = plan.run("trace_blind", tracer.add_unsequenced, graph, nothing, guess=True)
    readings = plan.run("read_blind", detector.read_model, specimen.prepared, traced)
    search = plan.run(
        "search_database", assembler.search_database, database, specimen.sequences, traced, readings
    )
    sequences = plan.run("proteins_found", assembler.proteins_found, search)
    return replace(specimen, sequences=sequences), [plan.run("hits", assembler.hits_file, search)]
