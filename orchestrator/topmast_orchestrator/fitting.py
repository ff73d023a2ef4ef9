"""The protocol of `topmast fit`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from topmast_orchestrator.loading import load_map
from topmast_orchestrator.machine import Plan
from topmast_orchestrator.references import Ref
from topmast_orchestrator.roles import MODEL
from topmast_orchestrator.stage_names import fitter, scorer

if TYPE_CHECKING:
    from topmast_core.files.source_file import OutputFiles


def fit(plan: Plan) -> Ref[OutputFiles]:
    model = plan.run("import_model", scorer.import_model, MODEL)
    docking = plan.run("dock", fitter.dock, load_map(plan), model)
    return plan.run("publish", fitter.publish, model, docking, provenance=plan.provenance())
