"""The MAINMAST protocol: tracing from density alone."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING

from topmast_orchestrator.half_maps import check_overfitting
from topmast_orchestrator.loading import load_halves, load_map, load_sequences
from topmast_orchestrator.machine import Plan
from topmast_orchestrator.references import Ref
from topmast_orchestrator.refinement import check_refiner, refine_once
from topmast_orchestrator.roles import DATABASE, KEEP, MAP, PREDICTED
from topmast_orchestrator.stage_names import refiner, scorer, tracer

if TYPE_CHECKING:
    from topmast_core.files.source_file import OutputFiles
    from topmast_core.maps.density import DensityMap
    from topmast_core.sequences.entities import PolymerEntity
    from topmast_core.structure.model import Model
    from topmast_tracer.mainmast.traces import Traces

DELIVERED = 10  # models


@dataclass(frozen=True)
class TreeSweep:
    """Each combination of the first three makes a set of dense points, and is one task."""

    b_factors: tuple[float, ...]  # Å², by which the map is blurred once its spectrum is level
    thresholds: tuple[float, ...]  # shares of the contour
    sigmas: tuple[float, ...]  # Å, of the mean shift's kernel
    trees: int  # for each set of points; a tree gives four traces
    rounds: int  # of tabu search for each tree
    refined: int  # of the best-threaded traces


SWEEPS = {
    "fast": TreeSweep((0, 35, 90), (0.3, 0.45, 0.65), (0.8,), trees=6, rounds=300, refined=2),
    "standard": TreeSweep(
        (0, 25, 55, 90), (0.3, 0.45, 0.65), (0.75, 0.95), trees=9, rounds=300, refined=12
    ),
    "exhaustive": TreeSweep(
        (0, 25, 55, 90), (0.25, 0.35, 0.5, 0.7, 1.0), (0.7, 0.85, 1.0),
        trees=21, rounds=5000, refined=500,
    ),
}  # fmt: skip


def build(plan: Plan) -> Ref[OutputFiles]:
    """From the contour to the consensus, all is in the box's frame; see the scorer's `placing`."""
    settings, sweep = plan.job.settings, SWEEPS[plan.job.settings.effort]
    check_refiner(plan)
    protein = plan.run(
        "one_protein", tracer.one_protein, load_sequences(plan), other_options=_other_options(plan)
    )
    density = load_map(plan)
    contoured = plan.run(
        "contour", tracer.scale_to_contour, density, MAP, protein,
        contour=settings.contour, voxel_size=settings.voxel_size,
    )  # fmt: skip
    scaled = plan.run("contour_in_box", scorer.map_in_box, contoured)

    parts = _trace(plan, scaled, protein, sweep)
    shortlist = plan.run(
        "shortlist", tracer.shortlist, parts, trust_hand=settings.hand == "keep",
        count=DELIVERED if settings.refiner == "none" else sweep.refined,
    )  # fmt: skip
    voters = plan.run("voters", tracer.voters, parts, protein)
    extras = [plan.run("draw", tracer.draw, parts, density)]
    traces = {
        f"trace/{place + 1}": plan.run(
            f"pick/{place + 1}", tracer.pick, shortlist, protein, place=place
        )
        for place in range(len(plan.facts(shortlist)["scores"]))
    }
    if settings.refiner == "none":
        models, merits = traces, dict(zip(traces, plan.facts(shortlist)["scores"], strict=True))
    else:
        models, merits = _refine(plan, plan.run("map_in_box", scorer.map_in_box, density), traces)

    best = sorted(merits, key=lambda label: -merits[label])[:DELIVERED]
    scored = [
        plan.run(
            f"score/{label}", scorer.score_by_consensus, scaled, models[label], voters, label=label
        )
        for label in best
    ]
    if halves := load_halves(plan):
        extras.append(check_overfitting(plan, halves, traces[best[0]], density))
    return plan.run(
        "publish", scorer.publish_ranked, density, scored, extras,
        merits=[merits[label] for label in best], provenance=plan.provenance(),
    )  # fmt: skip


def _other_options(plan: Plan) -> list[str]:
    """Those given that only the default method can honour."""
    given = {f"--{role}": bool(plan.given(role)) for role in (PREDICTED, KEEP, DATABASE)}
    given["--hand flip"] = plan.job.settings.hand == "flip"
    given["--copies"] = plan.job.settings.copies not in (None, (1,))
    return [option for option, is_given in given.items() if is_given]


def _trace(
    plan: Plan, scaled: Ref[DensityMap], protein: Ref[PolymerEntity], sweep: TreeSweep
) -> list[Ref[Traces]]:
    """Steps 1 to 4, fanned out."""
    return [
        plan.run(
            f"sweep/{part + 1}", tracer.trace, scaled, protein,
            b_factor=b_factor, threshold=threshold, sigma=sigma,
            trees=sweep.trees, rounds=sweep.rounds, seed=[plan.job.settings.seed, part],
        )
        for part, (b_factor, threshold, sigma) in enumerate(
            product(sweep.b_factors, sweep.thresholds, sweep.sigmas)
        )
    ]  # fmt: skip


def _refine(
    plan: Plan, density: Ref[DensityMap], traces: dict[str, Ref[Model]]
) -> tuple[dict[str, Ref[Model]], dict[str, float]]:
    """Step 5, second half: by label, the all-atom models and their energies with sign reversed."""
    models = {label: refine_once(plan, density, label, trace) for label, trace in traces.items()}
    assessments = {
        label: plan.run(f"assess/{label}", refiner.assess, density, model)
        for label, model in models.items()
    }
    return models, {label: -plan.facts(task)["energy"] for label, task in assessments.items()}
