"""Steps 1 to 3: from a prepared map to libraries of fragments."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING

from topmast_orchestrator.machine import Plan
from topmast_orchestrator.references import Ref
from topmast_orchestrator.specimen import Specimen
from topmast_orchestrator.stage_names import detector, tracer
from topmast_orchestrator.sweep import Sweep

if TYPE_CHECKING:
    from topmast_core.structure.model import Model
    from topmast_core.tracing.fragments import Fragments
    from topmast_core.tracing.readings import Detection, Readings
    from topmast_tracer.graph import ResidueGraph
    from topmast_tracer.walk import Census

WALK_NOISE = 0.5  # log odds, for each candidate residue
MOST_WALKS = 100  # keeps the walks of different seeds apart


@dataclass(frozen=True)
class Detected:
    detection: Ref[Detection]
    readings: Ref[Readings]  # of the candidate amino acids


def detect(plan: Plan, specimen: Specimen, sweep: Sweep) -> Detected:
    """Step 1, and the dense points of step 2."""
    detection = plan.run("detect", detector.detect, specimen.prepared)
    seeds = plan.run("dense_points", tracer.dense_points, detection)
    readings = plan.run(
        "find_residues", detector.find_residues, specimen.prepared, seeds,
        rounds=sweep.growth_rounds,
    )  # fmt: skip
    return Detected(detection, readings)


def reread(
    plan: Plan, specimen: Specimen, found: Detected, model: Ref[Model], sweep: Sweep
) -> Ref[ResidueGraph]:
    """The graph again, with a refined model's frames among the candidates."""
    readings = plan.run(
        "reread", detector.reread, specimen.prepared, found.readings, model,
        rounds=sweep.growth_rounds,
    )  # fmt: skip
    return plan.run("link/again", tracer.link, found.detection, readings, specimen.kept)


def take_census(plan: Plan, specimen: Specimen, graph: Ref[ResidueGraph]) -> Ref[Census]:
    stated = list(plan.job.settings.copies or ())
    return plan.run("census", tracer.take_census, graph, specimen.sequences, stated=stated)


def any_present(plan: Plan, census: Ref[Census]) -> bool:
    """Whether the map holds a molecule of known sequence."""
    return any(plan.facts(census)["copies"])


def walk(
    plan: Plan, specimen: Specimen, graph: Ref[ResidueGraph], census: Ref[Census], numbers: range
) -> list[Ref[Fragments]]:
    """The first walk of a range is exact; the others are shaken."""
    return [
        plan.run(
            f"walk/{n}", tracer.walk, graph, specimen.sequences, census,
            noise=WALK_NOISE if n > numbers.start else 0.0,
            seed=MOST_WALKS * plan.job.settings.seed + n,
        )
        for n in numbers
    ]  # fmt: skip


def bid(
    plan: Plan, specimen: Specimen, graph: Ref[ResidueGraph], census: Ref[Census], model: Ref[Model]
) -> Ref[Fragments]:
    """Paths for the chains of `model`, searched for all together."""
    return plan.run(f"bid/{model}", tracer.bid_for_places, graph, specimen.sequences, census, model)


def route_and_thread(
    plan: Plan, specimen: Specimen, graph: Ref[ResidueGraph], census: Ref[Census], sweep: Sweep
) -> list[Ref[Fragments]]:
    """Steps 2 and 3: a library for each Θ, M and Ψ."""
    copies = plan.facts(census)["copies"]
    libraries, values = [], sweep.for_several if len(copies) > 1 else sweep.for_one_protein
    for threshold, vehicles, repeats in product(*values):
        name = f"{threshold}/{vehicles}"
        routes = plan.run(
            f"route/{name}", tracer.route, graph, threshold=threshold, vehicles=vehicles
        )
        libraries.append(
            plan.run(
                f"thread/{name}/{repeats}", tracer.thread, graph, routes, specimen.sequences,
                copies=copies, repeats=repeats,
            )
        )  # fmt: skip
    return libraries
