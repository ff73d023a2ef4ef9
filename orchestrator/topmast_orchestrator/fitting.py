"""The protocol of `topmast fit`."""

from topmast_orchestrator.known import load_map
from topmast_orchestrator.machine import Plan


def fit(plan: Plan) -> str:
    model = plan.run("import_model", "scorer.import_model", "model")
    docking = plan.run("dock", "fitter.dock", load_map(plan), model)
    return plan.run("publish", "fitter.publish", model, docking, provenance=plan.provenance())
