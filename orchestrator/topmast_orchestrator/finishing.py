"""Steps 9 and 10: from backbones to scored all-atom models."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from topmast_orchestrator.machine import Plan
from topmast_orchestrator.references import Ref
from topmast_orchestrator.refinement import refine_backbone
from topmast_orchestrator.roles import KEEP
from topmast_orchestrator.specimen import Specimen
from topmast_orchestrator.stage_names import assembler, detector, scorer, tracer

if TYPE_CHECKING:
    from topmast_core.structure.model import Model
    from topmast_scorer.scores import ScoredModel
    from topmast_tracer.graph import ResidueGraph

LEAST_ASTRAY = 0.03  # of the residues; fewer are not worth refining the whole model again


@dataclass(frozen=True)
class FinishedModel:
    label: str
    backbone: Ref[Model]
    refined: Ref[Model]
    scored: Ref[ScoredModel]


def finish_likeliest(
    plan: Plan, specimen: Specimen, graph: Ref[ResidueGraph], backbones: dict[str, Ref[Model]],
    most: int,
) -> list[FinishedModel]:  # fmt: skip
    by_label = plan.side_by_side(
        lambda label: finish(plan, specimen, graph, label, backbones[label]),
        _likeliest(plan, specimen, backbones, most),
    )
    return [model for models in by_label.values() for model in models]


def finish(
    plan: Plan, specimen: Specimen, graph: Ref[ResidueGraph], label: str, backbone: Ref[Model],
    *, guess: bool = False,
) -> list[FinishedModel]:  # fmt: skip
    guess = guess or not plan.facts(specimen.sequences)["proteins"]
    whole = plan.run(f"unsequenced/{label}", tracer.add_unsequenced, graph, backbone, guess=guess)
    if not plan.facts(whole)["residues"]:
        return []
    if specimen.polymer == "nucleic acid":
        whole = plan.run(f"atoms/{label}", detector.place_nucleotides, specimen.prepared, whole)
    return [
        FinishedModel(name, whole, model, _score(plan, specimen, name, model))
        for name, model in refine_backbone(plan, specimen, label, whole).items()
    ]


def most_promising(plan: Plan, models: list[FinishedModel]) -> FinishedModel:
    return max(models, key=lambda each: plan.facts(each.scored)["expected_right"])


def without_false_names(
    plan: Plan, specimen: Specimen, graph: Ref[ResidueGraph], models: list[FinishedModel]
) -> list[FinishedModel]:
    """Density that a sequence was forced into is traced again, as if there were none for it."""
    best = most_promising(plan, models)
    facts = plan.facts(best.scored)
    if not facts["refuted"] and facts["astray_share"] < LEAST_ASTRAY:
        return models
    rest = plan.run("disown", scorer.disown, best.scored)
    guess = facts["refuted"] and not plan.given(KEEP)  # the sequences may all be in that
    return finish(plan, specimen, graph, f"{best.label}/checked", rest, guess=guess)


def _likeliest(
    plan: Plan, specimen: Specimen, backbones: dict[str, Ref[Model]], most: int
) -> list[str]:
    """The labels of the backbones that are expected to have the most residues right."""
    if len(backbones) <= most:
        return list(backbones)
    built = {label: model for label, model in backbones.items() if plan.facts(model)["residues"]}
    worths = {}
    for label, model in built.items():
        readings = plan.run(f"read/{label}/backbone", detector.read_model, specimen.prepared, model)
        worths[label] = plan.run(f"worth/{label}", scorer.judge_backbone, model, readings)
    labels = sorted(built, key=lambda label: -plan.facts(worths[label])["expected_right"])
    return labels[:most] or list(backbones)[:1]


def _score(plan: Plan, specimen: Specimen, label: str, model: Ref[Model]) -> Ref[ScoredModel]:
    readings = plan.run(f"read/{label}", detector.read_model, specimen.prepared, model)
    symmetry = plan.run(f"symmetry/{label}", assembler.find_symmetry, model)
    return plan.run(
        f"score/{label}", scorer.score, specimen.prepared, model, readings, symmetry, label=label
    )
