"""The DeepMainmast protocol: which steps follow which, and what fans out."""

from dataclasses import dataclass

from topmast_orchestrator import tracing
from topmast_orchestrator.assembly import assemble, select
from topmast_orchestrator.half_maps import check_overfitting
from topmast_orchestrator.identification import identify
from topmast_orchestrator.inputs import Inputs, prepare_inputs
from topmast_orchestrator.known import Known
from topmast_orchestrator.machine import Plan
from topmast_orchestrator.predictions import predicted_pools
from topmast_orchestrator.refinement import check_refiner, refine_backbone
from topmast_orchestrator.sweep import Sweep, sweep_for

# The shares of residues in place between which a second round has a foothold, and is needed.
MENDABLE = (0.15, 0.86)
LEAST_ASTRAY = 0.03  # of the residues; fewer are not worth refining the whole model again


@dataclass(frozen=True)
class _Candidate:
    """Names of the tasks behind one finished model."""

    label: str
    backbone: str
    model: str
    scored: str


def build(plan: Plan) -> str:
    check_refiner(plan)
    inputs = prepare_inputs(plan)
    sweep = sweep_for(plan.job.settings.effort, plan.facts(inputs.survey)["resolution"])
    graph = tracing.detect(plan, inputs.known, sweep)
    known, hits = identify(plan, inputs.known, graph)

    copies = tracing.count_copies(plan, known, graph)
    threadings = tracing.route_and_thread(plan, known, graph, copies, sweep)
    traced = [*tracing.walk(plan, known, graph, copies, range(sweep.walks)), *threadings]
    if sweep.bids and any(copies):
        rough = select(plan, known, "rough", traced, copies)
        traced.append(tracing.bid(plan, known, graph, rough))
    first = assemble(plan, known, "traced", traced, copies)
    voxel_size = plan.run("check_voxel_size", "scorer.check_voxel_size", known.density, first)

    pools = {"traced": traced} | predicted_pools(plan, known, traced, first)
    if sweep.model_for_each:
        pools |= {threading: [threading] for threading in threadings}
    backbones = plan.side_by_side(
        lambda label: assemble(plan, known, label, pools[label], copies), pools
    )
    finished = plan.side_by_side(
        lambda label: _finish(plan, known, graph, label, backbones[label]),
        _likeliest(plan, known, backbones, sweep.refined),
    )
    candidates = [candidate for some in finished.values() for candidate in some]
    if all(plan.facts(each.scored)["by_chance"] for each in candidates):
        return plan.run("publish", "scorer.nothing_built")
    if sweep.mends and any(copies) and not plan.facts(_best(plan, candidates).scored)["refuted"]:
        candidates += _mend(plan, known, candidates, pools.get("combined", traced), copies, sweep)
    if not (candidates := _without_false_names(plan, known, graph, candidates)):
        return plan.run("publish", "scorer.nothing_built")
    return _publish(plan, inputs, candidates, voxel_size, hits)


def _best(plan: Plan, candidates: list[_Candidate]) -> _Candidate:
    return max(candidates, key=lambda each: plan.facts(each.scored)["expected_right"])


def _without_false_names(
    plan: Plan, known: Known, graph: str, candidates: list[_Candidate]
) -> list[_Candidate]:
    """Density that a sequence was forced into is traced again, as if there were none for it."""
    best = _best(plan, candidates)
    facts = plan.facts(best.scored)
    if not facts["refuted"] and facts["astray_share"] < LEAST_ASTRAY:
        return candidates
    rest = plan.run("disown", "scorer.disown", best.scored)
    guess = facts["refuted"] and not known.kept  # the sequences may all be in the kept model
    return _finish(plan, known, graph, f"{best.label}/checked", rest, guess=guess)


def _mend(
    plan: Plan,
    known: Known,
    candidates: list[_Candidate],
    pool: list[str],
    copies: list[int],
    sweep: Sweep,
) -> list[_Candidate]:
    """A second round, from the frames of the best model, if enough of that is in doubt."""
    best = _best(plan, candidates)
    if not MENDABLE[0] < plan.facts(best.scored)["in_place"] < MENDABLE[1]:
        return []
    graph = tracing.reread(plan, known, best.model, sweep)
    again = tracing.walk(plan, known, graph, copies, range(sweep.walks, 2 * sweep.walks))
    again.append(tracing.bid(plan, known, graph, best.model))
    backbone = assemble(plan, known, "mended", [*pool, *again], copies)
    return _finish(plan, known, graph, "mended", backbone)


def _publish(
    plan: Plan, inputs: Inputs, candidates: list[_Candidate], voxel_size: str, hits: list[str]
) -> str:
    density, extras = inputs.density, [*inputs.files, *hits]
    scored = [each.scored for each in candidates]
    if halves := inputs.known.halves:
        winner = plan.facts(plan.run("find_winner", "scorer.find_winner", scored))["label"]
        backbone = next(each.backbone for each in candidates if each.label == winner)
        placed = plan.run("model_in_map", "scorer.model_in_map", backbone, density)
        extras += check_overfitting(plan, halves, placed)
    return plan.run(
        "publish", "scorer.publish", density, inputs.known.prepared, inputs.survey, voxel_size,
        scored, inputs.kept, extras, provenance=plan.provenance(),
    )  # fmt: skip


def _finish(
    plan: Plan, known: Known, graph: str, label: str, backbone: str, *, guess: bool = False
) -> list[_Candidate]:
    """Steps 9 and 10: the scored all-atom models of one backbone."""
    guess = guess or not plan.facts(known.sequences)["proteins"]
    whole = plan.run(f"unsequenced/{label}", "tracer.add_unsequenced", graph, backbone, guess=guess)
    if not plan.facts(whole)["residues"]:
        return []
    refined = refine_backbone(plan, known, label, whole)
    return [
        _Candidate(name, whole, model, _score(plan, known, name, model))
        for name, model in refined.items()
    ]


def _likeliest(plan: Plan, known: Known, backbones: dict[str, str], most: int) -> list[str]:
    """The labels of the backbones that are expected to have the most residues right."""
    if len(backbones) <= most:
        return list(backbones)
    built = [label for label, model in backbones.items() if plan.facts(model)["residues"]]
    promises = {}
    for label in built:
        model = backbones[label]
        readings = plan.run(f"read/{label}/backbone", "detector.read_model", known.prepared, model)
        promises[label] = plan.run(f"promise/{label}", "scorer.promise", model, readings)
    built.sort(key=lambda label: -plan.facts(promises[label])["expected_right"])
    return built[:most] or ["traced"]


def _score(plan: Plan, known: Known, label: str, model: str) -> str:
    readings = plan.run(f"read/{label}", "detector.read_model", known.prepared, model)
    symmetry = plan.run(f"symmetry/{label}", "assembler.find_symmetry", model)
    return plan.run(
        f"score/{label}", "scorer.score", known.prepared, model, readings, symmetry, label=label
    )
