"""The DeepMainmast protocol: which stages follow which, and what fans out."""

from itertools import product

from topmast_orchestrator.known import Known, load_map
from topmast_orchestrator.machine import Plan
from topmast_orchestrator.predictions import predicted_pools
from topmast_orchestrator.refinement import refine_backbone
from topmast_orchestrator.sweep import Sweep, sweep_for

WALK_NOISE = 0.5  # log odds, for each candidate residue


def build(plan: Plan) -> str:
    settings = plan.job.settings
    sequences = plan.run("load_sequences", "tracer.load_sequences", "sequences")
    density = load_map(plan)
    sweep = sweep_for(settings.effort, plan.facts(sequences)["proteins"] > 1)
    known = Known(density, plan.run("prepare", "detector.prepare", density), sequences)

    graph = _detect(plan, known, sweep)
    walks, threadings = _trace(plan, known, graph, sweep)
    traced = [*walks, *threadings]
    backbones = {"traced": assemble(plan, known, "traced", traced)}
    pools = predicted_pools(plan, known, traced, backbones["traced"])
    if sweep.model_for_each:
        pools |= {threading: [threading] for threading in threadings}
    backbones |= {label: assemble(plan, known, label, pool) for label, pool in pools.items()}
    scored = [
        _score(plan, known, label, model)
        for origin, backbone in backbones.items()
        if plan.facts(backbone)["residues"]
        for label, model in refine_backbone(plan, known, origin, backbone).items()
    ]
    return plan.run("publish", "scorer.publish", scored, provenance=plan.provenance())


def _detect(plan: Plan, known: Known, sweep: Sweep) -> str:
    """Step 1, and the dense points of step 2: a graph of candidate residues."""
    detection = plan.run("detect", "detector.detect", known.prepared)
    seeds = plan.run("dense_points", "tracer.dense_points", detection)
    residues = plan.run(
        "find_residues", "detector.find_residues", known.prepared, seeds, rounds=sweep.growth_rounds
    )
    return plan.run("link", "tracer.link", detection, residues)


def _trace(plan: Plan, known: Known, graph: str, sweep: Sweep) -> tuple[list[str], list[str]]:
    """Steps 2 and 3: the libraries from walking, and those from routing and threading."""
    walks = [
        plan.run(
            f"walk/{n}", "tracer.walk", graph, known.sequences,
            noise=WALK_NOISE if n else 0.0, seed=sweep.walks * plan.job.settings.seed + n,
        )
        for n in range(sweep.walks)
    ]  # fmt: skip
    threadings = []
    for threshold, vehicles, repeats in product(sweep.thresholds, sweep.vehicles, sweep.repeats):
        name = f"{threshold}/{vehicles}"
        routes = plan.run(
            f"route/{name}", "tracer.route", graph, threshold=threshold, vehicles=vehicles
        )
        threadings.append(
            plan.run(
                f"thread/{name}/{repeats}", "tracer.thread", graph, routes, known.sequences,
                repeats=repeats,
            )
        )  # fmt: skip
    return walks, threadings


def assemble(plan: Plan, known: Known, label: str, libraries: list[str]) -> str:
    """Steps 5, 7 and 8: a backbone model from a pool of libraries."""
    copies = list(plan.job.settings.copies or ()) or None
    pieces = plan.run(
        f"assemble/{label}", "assembler.assemble", known.sequences, libraries, copies=copies
    )
    return plan.run(
        f"chains/{label}", "assembler.assign_chains", known.sequences, pieces, copies=copies
    )


def _score(plan: Plan, known: Known, label: str, model: str) -> str:
    """Step 10."""
    readings = plan.run(f"read/{label}", "detector.read_model", known.prepared, model)
    return plan.run(f"score/{label}", "scorer.score", known.prepared, model, readings, label=label)
