"""The DeepMainmast protocol: which steps follow which, and what fans out."""

from topmast_orchestrator import tracing
from topmast_orchestrator.assembly import assemble
from topmast_orchestrator.half_maps import check_overfitting
from topmast_orchestrator.identification import identify
from topmast_orchestrator.inputs import prepare_inputs
from topmast_orchestrator.known import Known
from topmast_orchestrator.machine import Plan
from topmast_orchestrator.predictions import predicted_pools
from topmast_orchestrator.refinement import refine_backbone
from topmast_orchestrator.sweep import sweep_for

# The shares of doubtful residues between which a second round is needed, and has a foothold.
MENDABLE = (0.15, 0.9)


def build(plan: Plan) -> str:
    inputs = prepare_inputs(plan)
    effort, resolution = plan.job.settings.effort, plan.facts(inputs.survey)["resolution"]
    graph = tracing.detect(plan, inputs.known, sweep_for(effort, False, resolution))
    known, hits = identify(plan, inputs.known, graph)
    sweep = sweep_for(effort, plan.facts(known.sequences)["proteins"] > 1, resolution)

    copies = tracing.count_copies(plan, known, graph)
    threadings = tracing.route_and_thread(plan, known, graph, copies, sweep)
    traced = [*tracing.walk(plan, known, graph, copies, range(sweep.walks)), *threadings]
    first = assemble(plan, known, "traced", traced, copies)
    voxel_size = plan.run("check_voxel_size", "scorer.check_voxel_size", known.density, first)

    with_predictions = predicted_pools(plan, known, traced, first)
    pools = {"traced": traced} | with_predictions
    if sweep.model_for_each:
        pools |= {threading: [threading] for threading in threadings}
    backbones = plan.side_by_side(
        lambda label: assemble(plan, known, label, pools[label], copies), pools
    )
    finished = plan.side_by_side(
        lambda label: _finish(plan, known, graph, label, backbones[label]),
        _likeliest(plan, known, backbones, sweep.refined),
    )
    scored = {model: task for models in finished.values() for model, task in models.items()}
    if not scored:
        return plan.run("publish", "scorer.nothing_built")

    best = max(scored, key=lambda model: plan.facts(scored[model])["expected_right"])
    doubtful = plan.facts(scored[best])["doubtful_share"]
    if sweep.mends and any(copies) and MENDABLE[0] < doubtful < MENDABLE[1]:
        graph = tracing.reread(plan, known, best, sweep)
        again = tracing.walk(plan, known, graph, copies, range(sweep.walks, 2 * sweep.walks))
        pool = [*with_predictions.get("combined", traced), *again]
        scored |= _finish(
            plan, known, graph, "mended", assemble(plan, known, "mended", pool, copies)
        )

    extras = [*inputs.files, *hits]
    if known.halves:
        unrefined = next(f"unsequenced/{label}" for label, models in finished.items() if models)
        placed = plan.run("model_in_map", "scorer.model_in_map", unrefined, inputs.density)
        extras += check_overfitting(plan, known.halves, placed)
    models = [
        plan.run(f"in_map/{task}", "scorer.scored_in_map", task, inputs.density)
        for task in scored.values()
    ]
    return plan.run(
        "publish", "scorer.publish", inputs.density, [inputs.survey], voxel_size, models,
        inputs.kept, extras, provenance=plan.provenance(),
    )  # fmt: skip


def _finish(plan: Plan, known: Known, graph: str, label: str, backbone: str) -> dict[str, str]:
    """Steps 9 and 10: the all-atom models of one backbone, each with the task that scores it."""
    guess = not plan.facts(known.sequences)["proteins"]
    whole = plan.run(f"unsequenced/{label}", "tracer.add_unsequenced", graph, backbone, guess=guess)
    if not plan.facts(whole)["residues"]:
        return {}
    refined = refine_backbone(plan, known, label, whole)
    return {model: _score(plan, known, name, model) for name, model in refined.items()}


def _likeliest(plan: Plan, known: Known, backbones: dict[str, str], most: int) -> list[str]:
    """The labels of the backbones that are expected to have the most residues right."""
    if len(backbones) <= most:
        return list(backbones)
    built = [label for label, model in backbones.items() if plan.facts(model)["residues"]]
    scores = {label: _score(plan, known, f"{label}/backbone", backbones[label]) for label in built}
    built.sort(key=lambda label: -plan.facts(scores[label])["expected_right"])
    return built[:most] or ["traced"]


def _score(plan: Plan, known: Known, label: str, model: str) -> str:
    readings = plan.run(f"read/{label}", "detector.read_model", known.prepared, model)
    symmetry = plan.run(f"symmetry/{label}", "assembler.find_symmetry", model)
    return plan.run(
        f"score/{label}", "scorer.score", known.prepared, model, readings, symmetry, label=label
    )
