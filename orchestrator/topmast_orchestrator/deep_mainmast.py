"""The DeepMainmast protocol: which steps follow which, and what fans out."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from topmast_orchestrator import tracing
from topmast_orchestrator.assembly import assemble, select
from topmast_orchestrator.finishing import (
    FinishedModel,
    finish,
    finish_likeliest,
    most_promising,
    without_false_names,
)
from topmast_orchestrator.half_maps import check_overfitting
from topmast_orchestrator.identification import identify
from topmast_orchestrator.inputs import BuildInputs, prepare_inputs
from topmast_orchestrator.loading import load_sequences
from topmast_orchestrator.machine import Plan
from topmast_orchestrator.nucleic_acids import build_nucleic_acids, nucleic_plan
from topmast_orchestrator.predictions import predicted_pools
from topmast_orchestrator.references import Ref
from topmast_orchestrator.refinement import check_refiner
from topmast_orchestrator.specimen import Specimen
from topmast_orchestrator.stage_names import scorer, tracer
from topmast_orchestrator.sweep import Sweep, sweep_for

if TYPE_CHECKING:
    from topmast_core.files.source_file import OutputFiles
    from topmast_core.results.survey import VoxelCheck
    from topmast_core.tracing.fragments import Fragments
    from topmast_tracer.graph import ResidueGraph
    from topmast_tracer.walk import Census

# The shares of residues in place between which a second round has a foothold, and is needed.
MENDABLE = (0.15, 0.86)


def build(plan: Plan) -> Ref[OutputFiles]:
    check_refiner(plan)
    inputs = prepare_inputs(plan)
    sweep = sweep_for(plan.job.settings.effort, plan.facts(inputs.survey)["resolution"])
    found, specimen = tracing.detect(plan, inputs.specimen, sweep), inputs.specimen

    nucleic_sequences = load_sequences(plan, "nucleic acid")
    nucleic = build_nucleic_acids(plan, specimen, nucleic_sequences, found, sweep)
    if nucleic:
        taken = plan.run("taken", scorer.taken_by, nucleic.refined, specimen.kept)
        specimen = replace(specimen, kept=[taken])

    graph = plan.run("link", tracer.link, found.detection, found.readings, specimen.kept)
    specimen, hits = identify(plan, specimen, graph)
    proteins, voxel_size = _build_proteins(plan, specimen, found, graph, sweep)
    if not proteins and not nucleic:
        return plan.run("publish", scorer.nothing_built)

    extras = [*inputs.files, *hits, *_cross_validate(plan, inputs, proteins, nucleic)]
    return plan.run(
        "publish", scorer.publish, inputs.density, specimen.prepared, inputs.survey, voxel_size,
        [each.scored for each in (*proteins, nucleic) if each],
        [specimen.sequences, nucleic_sequences], inputs.kept, extras, provenance=plan.provenance(),
    )  # fmt: skip


def _build_proteins(
    plan: Plan, specimen: Specimen, found: tracing.Detected, graph: Ref[ResidueGraph], sweep: Sweep
) -> tuple[list[FinishedModel], Ref[VoxelCheck]]:
    """Rival models, or none if they all fit by chance; and what their trace says of the scale."""
    census = tracing.take_census(plan, specimen, graph)
    traced, single_pools = _trace(plan, specimen, graph, census, sweep)
    first = assemble(plan, specimen, "traced", traced, census)
    voxel_size = plan.run("check_voxel_size", scorer.check_voxel_size, specimen.density, first)
    pools = {"traced": traced} | predicted_pools(plan, specimen, traced) | single_pools
    backbones = plan.side_by_side(
        lambda label: assemble(plan, specimen, label, pools[label], census), pools
    )

    models = finish_likeliest(plan, specimen, graph, backbones, sweep.refined)
    if all(plan.facts(each.scored)["by_chance"] for each in models):
        return [], voxel_size
    if sweep.mends and tracing.any_present(plan, census):
        models += _mend(plan, specimen, found, census, sweep, models, pools.get("combined", traced))
    return without_false_names(plan, specimen, graph, models), voxel_size


def _trace(
    plan: Plan, specimen: Specimen, graph: Ref[ResidueGraph], census: Ref[Census], sweep: Sweep
) -> tuple[list[Ref[Fragments]], dict[str, list[Ref[Fragments]]]]:
    """Every traced library, and by label a pool for each that is to give a model of its own."""
    if not tracing.any_present(plan, census):
        return [], {}
    threadings = tracing.route_and_thread(plan, specimen, graph, census, sweep)
    traced = [*tracing.walk(plan, specimen, graph, census, range(sweep.walks)), *threadings]
    if sweep.bids:
        rough = select(plan, specimen, "rough", traced, census)
        traced.append(tracing.bid(plan, specimen, graph, census, rough))
    return traced, {each: [each] for each in threadings if sweep.model_for_each}


def _mend(
    plan: Plan,
    specimen: Specimen,
    found: tracing.Detected,
    census: Ref[Census],
    sweep: Sweep,
    models: list[FinishedModel],
    pool: list[Ref[Fragments]],
) -> list[FinishedModel]:
    """A second round, from the frames of the best model, if enough of that is in doubt."""
    best = most_promising(plan, models)
    facts = plan.facts(best.scored)
    if facts["refuted"] or not MENDABLE[0] < facts["in_place"] < MENDABLE[1]:
        return []
    graph = tracing.reread(plan, specimen, found, best.refined, sweep)
    again = tracing.walk(plan, specimen, graph, census, range(sweep.walks, 2 * sweep.walks))
    again.append(tracing.bid(plan, specimen, graph, census, best.refined))
    backbone = assemble(plan, specimen, "mended", [*pool, *again], census)
    return finish(plan, specimen, graph, "mended", backbone)


def _cross_validate(
    plan: Plan, inputs: BuildInputs, proteins: list[FinishedModel], nucleic: FinishedModel | None
) -> list[Ref[OutputFiles]]:
    """Given half maps, of the protein model that is delivered, or else of the nucleic acid."""
    if not (halves := inputs.specimen.halves):
        return []
    if nucleic and not proteins:
        return [check_overfitting(nucleic_plan(plan), halves, nucleic.backbone, inputs.density)]
    winner = plan.run("find_winner", scorer.find_winner, [each.scored for each in proteins])
    backbone = next(each.backbone for each in proteins if each.label == plan.facts(winner)["label"])
    return [check_overfitting(plan, halves, backbone, inputs.density)]
