"""Steps 4 and 6: fragments from predicted models."""

from topmast_core.settings import Effort
from topmast_orchestrator.assembly import weigh
from topmast_orchestrator.known import Known
from topmast_orchestrator.machine import Plan

LEAST_MATCHED = (30, 50)  # Λ; only an exhaustive build goes past the first
SEARCHES = {Effort.FAST: 1, Effort.STANDARD: 4, Effort.EXHAUSTIVE: None}  # domains, or all of them


def load_predictions(plan: Plan) -> list[str]:
    roles = [role for role in plan.job.inputs if role.startswith("predicted/")]
    roles.sort(key=lambda role: int(role.partition("/")[2]))
    return [plan.run(f"load/{role}", "scorer.import_model", role) for role in roles]


def predicted_pools(
    plan: Plan, known: Known, traced: list[str], model: str
) -> dict[str, list[str]]:
    """Step 7's further pools of libraries, by label, given the traced libraries and their model."""
    given = load_predictions(plan)
    templates = plan.run("templates", "fitter.gather_templates", known.sequences, given)
    if not plan.facts(templates)["templates"]:
        return {}

    effort = plan.job.settings.effort
    exhaustive = effort is Effort.EXHAUSTIVE
    matches = [
        plan.run(f"match/{least}", "fitter.match_fragments", templates, traced, least_matched=least)
        for least in LEAST_MATCHED[: None if exhaustive else 1]
    ]
    fits = plan.run(
        "fit_domains", "fitter.fit_domains", known.prepared, templates, traced, matches[0],
        searches=SEARCHES[effort],
    )  # fmt: skip
    weighed = {name: weigh(plan, known, name) for name in [*matches, fits]}
    found = {name: task for name, task in weighed.items() if plan.facts(name)["fragments"]}
    if not found:
        return {}
    pools = {"combined": [*traced, *found.values()]}
    if exhaustive:
        pools |= {name: [*traced, found[name]] for name in matches if name in found}
        pools |= {"fitted": [found[fits]]} if fits in found else {}
    return pools
