"""The protocol of `topmast score`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from topmast_orchestrator.loading import load_map
from topmast_orchestrator.machine import Plan
from topmast_orchestrator.references import Ref
from topmast_orchestrator.roles import MODEL
from topmast_orchestrator.stage_names import detector, scorer

if TYPE_CHECKING:
    from topmast_core.files.source_file import OutputFiles


def score(plan: Plan) -> Ref[OutputFiles]:
    imported = plan.run("import_model", scorer.import_model, MODEL)
    density = load_map(plan)
    model = plan.run("frames", scorer.readable, density, imported)
    plan.wait_for(model)  # a model that is not in the map is refused before the networks load
    prepared = plan.run("prepare", detector.prepare, density)
    readings = plan.run("read", detector.read_model, prepared, model)
    return plan.run(
        "validate", scorer.validate, density, prepared, imported, readings,
        provenance=plan.provenance(),
    )  # fmt: skip
