"""From a build's files to what its stages need, in the right hand."""

from dataclasses import dataclass

from topmast_core.settings import Hand, check_copies
from topmast_orchestrator.identification import load_database
from topmast_orchestrator.known import Known, load_halves, load_map, load_sequences
from topmast_orchestrator.machine import Plan
from topmast_orchestrator.predictions import load_predictions


@dataclass(frozen=True)
class Inputs:
    """Names of tasks. `known` is in the box's frame, and the last two are in the map's."""

    known: Known
    survey: str
    files: list[str]  # to be delivered
    density: str
    kept: list[str]


def prepare_inputs(plan: Plan) -> Inputs:
    settings, given = plan.job.settings, plan.job.inputs
    sequences = load_sequences(plan)
    kept = [plan.run("load_kept", "scorer.import_model", "keep")] if "keep" in given else []
    database, density = load_database(plan), load_map(plan)
    load_predictions(plan)
    plan.wait()  # every input is accepted before the networks load
    if not database:
        check_copies(settings.copies, plan.facts(sequences)["proteins"])
    boxed, prepared = _prepare(plan, density)
    hand = Hand.KEEP if kept else settings.hand  # a kept model is in the map as it was given
    survey = plan.run(
        "survey", "detector.survey", prepared, hand=hand, resolution=settings.resolution
    )
    files = []
    if flip := plan.facts(survey)["flipped"]:
        density = load_map(plan, flip=True)
        boxed, prepared = _prepare(plan, density, "/flipped")
        files.append(
            plan.run("flipped_map", "detector.flipped_map", "map", voxel_size=settings.voxel_size)
        )
    if halves := load_halves(plan, flip=flip):
        survey = plan.run("survey/halves", "detector.survey_with_halves", survey, halves)
        files.append(plan.run("sharpened_map", "detector.sharpened_map", density))
    moved = [plan.run("kept_in_box", "scorer.kept_in_box", model, density) for model in kept]
    return Inputs(Known(boxed, prepared, sequences, moved, halves), survey, files, density, kept)


def _prepare(plan: Plan, density: str, suffix: str = "") -> tuple[str, str]:
    boxed = plan.run(f"map_in_box{suffix}", "scorer.map_in_box", density)
    return boxed, plan.run(f"prepare{suffix}", "detector.prepare", boxed)
