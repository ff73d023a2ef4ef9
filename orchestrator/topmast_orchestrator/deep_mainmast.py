"""The DeepMainmast protocol: which steps follow which, and what fans out."""

from __future__ import annotations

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
from topmast_orchestrator.machine import Plan
from topmast_orchestrator.predictions import predicted_pools
from topmast_orchestrator.references import Ref
from topmast_orchestrator.refinement import check_refiner
from topmast_orchestrator.specimen import Specimen
from topmast_orchestrator.stage_names import scorer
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
    residues = tracing.detect(plan, inputs.specimen, sweep)
    specimen, hits = identify(plan, inputs.specimen, residues.graph)
    census = tracing.take_census(plan, specimen, residues.graph)

    traced, single_pools = _trace(plan, specimen, residues.graph, census, sweep)
    first = assemble(plan, specimen, "traced", traced, census)
    voxel_size = plan.run("check_voxel_size", scorer.check_voxel_size, specimen.density, first)
    pools = {"traced": traced} | predicted_pools(plan, specimen, traced) | single_pools
    backbones = plan.side_by_side(
        lambda label: assemble(plan, specimen, label, pools[label], census), pools
    )

    models = finish_likeliest(plan, specimen, residues.graph, backbones, sweep.refined)
    if all(plan.facts(each.scored)["by_chance"] for each in models):
        return plan.run("publish", scorer.nothing_built)
    if sweep.mends and tracing.any_protein(plan, census):
        pool = pools.get("combined", traced)
        models += _mend(plan, specimen, residues, census, sweep, models, pool)
    if not (models := without_false_names(plan, specimen, residues.graph, models)):
        return plan.run("publish", scorer.nothing_built)
    return _publish(plan, inputs, models, voxel_size, hits)


def _trace(
    plan: Plan, specimen: Specimen, graph: Ref[ResidueGraph], census: Ref[Census], sweep: Sweep
) -> tuple[list[Ref[Fragments]], dict[str, list[Ref[Fragments]]]]:
    """Every traced library, and by label a pool for each that is to give a model of its own."""
    if not tracing.any_protein(plan, census):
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
    residues: tracing.CandidateResidues,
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
    graph = tracing.reread(plan, specimen, residues, best.refined, sweep)
    again = tracing.walk(plan, specimen, graph, census, range(sweep.walks, 2 * sweep.walks))
    again.append(tracing.bid(plan, specimen, graph, census, best.refined))
    backbone = assemble(plan, specimen, "mended", [*pool, *again], census)
    return finish(plan, specimen, graph, "mended", backbone)


def _publish(
    plan: Plan,
    inputs: BuildInputs,
    models: list[FinishedModel],
    voxel_size: Ref[VoxelCheck],
    hits: list[Ref[OutputFiles]],
) -> Ref[OutputFiles]:
    scored, extras = [each.scored for each in models], [*inputs.files, *hits]
    if halves := inputs.specimen.halves:
        winner = plan.facts(plan.run("find_winner", scorer.find_winner, scored))["label"]
        backbone = next(each.backbone for each in models if each.label == winner)
        extras.append(check_overfitting(plan, halves, backbone, inputs.density))
    return plan.run(
        "publish", scorer.publish, inputs.density, inputs.specimen.prepared, inputs.survey,
        voxel_size, scored, inputs.kept, extras, provenance=plan.provenance(),
    )  # fmt: skip
