"""The protocol of `topmast score`."""

from topmast_orchestrator.known import load_map
from topmast_orchestrator.machine import Plan


def score(plan: Plan) -> str:
    imported = plan.run("import_model", "scorer.import_model", "model")
    density = load_map(plan)
    model = plan.run("frames", "scorer.readable", density, imported)
    plan.facts(model)  # a model that is not in the map is refused before the networks load
    prepared = plan.run("prepare", "detector.prepare", density)
    readings = plan.run("read", "detector.read_model", prepared, model)
    return plan.run(
        "validate", "scorer.validate", density, prepared, imported, readings,
        provenance=plan.provenance(),
    )  # fmt: skip
