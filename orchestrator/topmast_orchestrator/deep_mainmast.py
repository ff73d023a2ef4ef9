"""The DeepMainmast protocol: which steps follow which, and what fans out."""

from topmast_core.settings import Hand
from topmast_orchestrator import tracing
from topmast_orchestrator.assembly import assemble
from topmast_orchestrator.known import Known, load_map
from topmast_orchestrator.machine import Plan
from topmast_orchestrator.predictions import predicted_pools
from topmast_orchestrator.refinement import refine_backbone
from topmast_orchestrator.sweep import sweep_for

MENDED_FROM = 0.1  # the share of doubtful residues that earns a model a second round
LEAST_GAIN = 3.0  # log odds by which a backbone must beat the one before it to be refined


def build(plan: Plan) -> str:
    known, survey, extras = _prepare(plan)
    several = plan.facts(known.sequences)["proteins"] > 1
    sweep = sweep_for(plan.job.settings.effort, several, plan.facts(survey)["resolution"])

    detection, graph = tracing.detect(plan, known, sweep)
    copies = tracing.count_copies(plan, known, graph)
    threadings = tracing.route_and_thread(plan, known, graph, copies, sweep)
    traced = [*tracing.walk(plan, known, graph, copies, range(sweep.walks)), *threadings]
    first = assemble(plan, known, "traced", traced, copies)
    voxel_size = plan.run("check_voxel_size", "scorer.check_voxel_size", known.density, first)

    pools = {"traced": traced} | predicted_pools(plan, known, traced, first)
    if sweep.model_for_each:
        pools |= {threading: [threading] for threading in threadings}
    backbones = {label: assemble(plan, known, label, pool, copies) for label, pool in pools.items()}
    scored = {}
    for label, backbone in backbones.items():
        scored |= _finish(plan, known, graph, label, backbone)
    if not scored:
        return plan.run("publish", "scorer.nothing_built")
    return plan.run(
        "publish", "scorer.publish", known.density, survey, voxel_size, list(scored.values()),
        known.kept, extras, provenance=plan.provenance(),
    )  # fmt: skip


def _prepare(plan: Plan) -> tuple[Known, str, list[str]]:
    """The inputs as the stages need them, in the right hand; the survey; and files to deliver."""
    settings = plan.job.settings
    sequences = plan.run("load_sequences", "tracer.load_sequences", "sequences")
    keeps = "keep" in plan.job.inputs
    kept = [plan.run("load_kept", "scorer.import_model", "keep")] if keeps else []
    density = load_map(plan)
    plan.provenance()  # every input is accepted before the networks load
    prepared = plan.run("prepare", "detector.prepare", density)
    hand = Hand.KEEP if keeps else settings.hand  # a kept model is in the map as it was given
    survey = plan.run("survey", "detector.survey", prepared, hand=hand)
    if not plan.facts(survey)["flipped"]:
        return Known(density, prepared, sequences, kept), survey, []
    density = load_map(plan, flip=True)
    prepared = plan.run("prepare/flipped", "detector.prepare", density)
    file = plan.run("flipped_map", "detector.flipped_map", "map", voxel_size=settings.voxel_size)
    return Known(density, prepared, sequences, kept), survey, [file]


def _finish(plan: Plan, known: Known, graph: str, label: str, backbone: str) -> dict[str, str]:
    """Steps 9 and 10: the scored all-atom models of one backbone, by label."""
    whole = plan.run(f"unsequenced/{label}", "tracer.add_unsequenced", graph, backbone, guess=False)
    if not plan.facts(whole)["residues"]:
        return {}
    scored = {}
    for name, model in refine_backbone(plan, known, label, whole).items():
        readings = plan.run(f"read/{name}", "detector.read_model", known.prepared, model)
        symmetry = plan.run(f"symmetry/{name}", "assembler.find_symmetry", model)
        scored[name] = plan.run(
            f"score/{name}", "scorer.score", known.prepared, model, readings, symmetry, label=name
        )
    return scored
