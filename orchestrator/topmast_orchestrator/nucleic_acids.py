"""RNA and DNA: the steps that build protein, on the nucleotide network's candidates."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from topmast_orchestrator import tracing
from topmast_orchestrator.assembly import assemble
from topmast_orchestrator.finishing import FinishedModel, finish, without_false_names
from topmast_orchestrator.machine import Plan
from topmast_orchestrator.references import Ref
from topmast_orchestrator.specimen import Specimen
from topmast_orchestrator.stage_names import detector, tracer
from topmast_orchestrator.sweep import Sweep

if TYPE_CHECKING:
    from topmast_core.sequences.entities import Sequences
    from topmast_core.structure.model import Model
    from topmast_tracer.graph import ResidueGraph


def nucleic_plan(plan: Plan) -> Plan:
    """--copies counts proteins, the outside refiners take nothing else, and one model is made."""
    refiner = "none" if plan.job.settings.refiner == "none" else "built-in"
    return plan.branch("nucleic", copies=None, refiner=refiner, effort="standard")


def build_nucleic_acids(
    plan: Plan, specimen: Specimen, sequences: Ref[Sequences], found: tracing.Detected, sweep: Sweep
) -> FinishedModel | None:
    if not plan.facts(found.detection)["nucleic_cells"]:
        return None
    plan = nucleic_plan(plan)
    specimen = replace(specimen, sequences=sequences, polymer="nucleic acid")

    seen = plan.run(
        "find", detector.find_nucleotides, specimen.prepared, found.detection,
        rounds=sweep.growth_rounds,
    )  # fmt: skip
    own = plan.run("compete", tracer.yield_to_protein, seen, found.readings)
    graph = plan.run("link", tracer.link, found.detection, own, specimen.kept)
    if not plan.facts(graph)["candidates"]:
        return None
    rough = _trace(plan.branch("rough"), specimen, graph, sweep)
    # Bases that lie opposite each other must be complementary, which tells many registers apart.
    paired = plan.run("pair", detector.with_partners, own, rough)
    graph = plan.run("link/paired", tracer.link, found.detection, paired, specimen.kept)
    backbone = _trace(plan, specimen, graph, sweep)
    models = finish(plan, specimen, graph, "traced", backbone)
    if all(plan.facts(each.scored)["by_chance"] for each in models):
        return None
    # A short strand's bases say little even if they are right, so only a refutation drops names.
    if not plan.facts(models[0].scored)["refuted"]:
        return models[0]
    return next(iter(without_false_names(plan, specimen, graph, models)), None)


def _trace(plan: Plan, specimen: Specimen, graph: Ref[ResidueGraph], sweep: Sweep) -> Ref[Model]:
    census = tracing.take_census(plan, specimen, graph)
    walks = tracing.walk(plan, specimen, graph, census, range(sweep.walks))
    return assemble(plan, specimen, "traced", walks, census)
