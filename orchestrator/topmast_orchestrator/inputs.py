"""From a build's files to what its stages need, in the right hand."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from topmast_core.settings import check_copies
from topmast_orchestrator.identification import load_database
from topmast_orchestrator.loading import load_halves, load_map, load_sequences, name_in_hand
from topmast_orchestrator.machine import Plan
from topmast_orchestrator.predictions import load_predictions
from topmast_orchestrator.references import Ref
from topmast_orchestrator.roles import KEEP, MAP
from topmast_orchestrator.specimen import Specimen
from topmast_orchestrator.stage_names import detector, scorer

if TYPE_CHECKING:
    from topmast_core.files.source_file import OutputFiles
    from topmast_core.maps.density import DensityMap
    from topmast_core.results.survey import Survey
    from topmast_core.structure.structure import Structure


@dataclass(frozen=True)
class BuildInputs:
    specimen: Specimen
    survey: Ref[Survey]
    files: list[Ref[OutputFiles]]  # to be delivered
    # Unlike the specimen's, these two are in the map's frame.
    density: Ref[DensityMap]
    kept: list[Ref[Structure]]


def prepare_inputs(plan: Plan) -> BuildInputs:
    settings = plan.job.settings
    sequences = load_sequences(plan)
    kept = [plan.run("load_kept", scorer.import_kept, file) for file in plan.given(KEEP)]
    database, density = load_database(plan), load_map(plan)
    load_predictions(plan)
    plan.wait_for_all()  # every input is accepted before the networks load
    if not database:
        check_copies(settings.copies, plan.facts(sequences)["proteins"])
    boxed, prepared = _prepare(plan, density)
    hand = "keep" if kept else settings.hand  # a kept model is in the map as it was given
    survey = plan.run(
        "survey", detector.survey, prepared, hand=hand, resolution=settings.resolution
    )
    files = []
    if flip := plan.facts(survey)["flipped"]:
        density = load_map(plan, flip=True)
        boxed, prepared = _prepare(plan, density, flip=True)
        files.append(
            plan.run("flipped_map", detector.flipped_map, MAP, voxel_size=settings.voxel_size)
        )
    if halves := load_halves(plan, flip=flip):
        survey = plan.run("survey/halves", detector.survey_with_halves, survey, halves)
        files.append(plan.run("sharpened_map", detector.sharpened_map, density))
    moved = [plan.run("kept_in_box", scorer.kept_in_box, model, density) for model in kept]
    specimen = Specimen(boxed, prepared, sequences, moved, halves)
    return BuildInputs(specimen, survey, files, density, kept)


def _prepare(
    plan: Plan, density: Ref[DensityMap], *, flip: bool = False
) -> tuple[Ref[DensityMap], Ref[DensityMap]]:
    boxed = plan.run(name_in_hand("map_in_box", flip), scorer.map_in_box, density)
    return boxed, plan.run(name_in_hand("prepare", flip), detector.prepare, boxed)
