"""From a build's files to what its stages need, in the right hand."""

from topmast_core.settings import Hand
from topmast_orchestrator.identification import load_database
from topmast_orchestrator.known import Known, load_halves, load_map
from topmast_orchestrator.machine import Plan


def prepare_inputs(plan: Plan) -> tuple[Known, str, list[str]]:
    """The inputs, the survey of the map, and tasks whose files are to be delivered."""
    settings, given = plan.job.settings, plan.job.inputs
    if "sequences" in given:
        sequences = plan.run("load_sequences", "tracer.load_sequences", "sequences")
    else:
        sequences = plan.run("load_sequences", "tracer.no_sequences")
    kept = [plan.run("load_kept", "scorer.import_model", "keep")] if "keep" in given else []
    load_database(plan)
    density = load_map(plan)
    plan.wait()  # every input is accepted before the networks load
    prepared = plan.run("prepare", "detector.prepare", density)
    hand = Hand.KEEP if kept else settings.hand  # a kept model is in the map as it was given
    survey = plan.run("survey", "detector.survey", prepared, hand=hand)
    files = []
    if flip := plan.facts(survey)["flipped"]:
        density = load_map(plan, flip=True)
        prepared = plan.run("prepare/flipped", "detector.prepare", density)
        files.append(
            plan.run("flipped_map", "detector.flipped_map", "map", voxel_size=settings.voxel_size)
        )
    if halves := load_halves(plan, flip=flip):
        survey = plan.run("survey/halves", "detector.survey_with_halves", survey, halves)
        files.append(plan.run("sharpened_map", "detector.sharpened_map", density))
    return Known(density, prepared, sequences, kept, halves), survey, files
