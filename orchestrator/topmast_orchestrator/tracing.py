"""Steps 1 to 3: from a prepared map to libraries of fragments."""

from itertools import product

from topmast_orchestrator.known import Known
from topmast_orchestrator.machine import Plan
from topmast_orchestrator.sweep import Sweep

WALK_NOISE = 0.5  # log odds, for each candidate residue
MOST_WALKS = 100  # keeps the walks of different seeds apart


def detect(plan: Plan, known: Known, sweep: Sweep) -> str:
    """Step 1, and the dense points of step 2: a graph of candidate residues."""
    plan.run("detect", "detector.detect", known.prepared)
    seeds = plan.run("dense_points", "tracer.dense_points", "detect")
    plan.run(
        "find_residues", "detector.find_residues", known.prepared, seeds, rounds=sweep.growth_rounds
    )
    return plan.run("link", "tracer.link", "detect", "find_residues", known.kept)


def reread(plan: Plan, known: Known, model: str, sweep: Sweep) -> str:
    """The graph again, with a refined model's frames among the candidates."""
    residues = plan.run(
        "reread",
        "detector.reread",
        known.prepared,
        "find_residues",
        model,
        rounds=sweep.growth_rounds,
    )
    return plan.run("link/again", "tracer.link", "detect", residues, known.kept)


def count_copies(plan: Plan, known: Known, graph: str) -> list[int]:
    stated = list(plan.job.settings.copies or ())
    census = plan.run("census", "tracer.take_census", graph, known.sequences, stated=stated)
    return plan.facts(census)["copies"]


def walk(plan: Plan, known: Known, graph: str, copies: list[int], numbers: range) -> list[str]:
    """The first walk of a range is exact; the others are shaken."""
    return [
        plan.run(
            f"walk/{n}", "tracer.walk", graph, known.sequences, "census",
            noise=WALK_NOISE if n > numbers.start else 0.0,
            seed=MOST_WALKS * plan.job.settings.seed + n,
        )
        for n in numbers
        if any(copies)
    ]  # fmt: skip


def bid(plan: Plan, known: Known, graph: str, model: str) -> str:
    """Paths for the chains of `model`, searched for all together."""
    return plan.run(
        f"bid/{model}", "tracer.bid_for_places", graph, known.sequences, "census", model
    )


def route_and_thread(
    plan: Plan, known: Known, graph: str, copies: list[int], sweep: Sweep
) -> list[str]:
    """Steps 2 and 3: a library for each Θ, M and Ψ."""
    if not any(copies):
        return []
    libraries, values = [], sweep.for_several if len(copies) > 1 else sweep.for_one_protein
    for threshold, vehicles, repeats in product(*values):
        name = f"{threshold}/{vehicles}"
        routes = plan.run(
            f"route/{name}", "tracer.route", graph, threshold=threshold, vehicles=vehicles
        )
        libraries.append(
            plan.run(
                f"thread/{name}/{repeats}", "tracer.thread", graph, routes, known.sequences,
                copies=copies, repeats=repeats,
            )
        )  # fmt: skip
    return libraries
