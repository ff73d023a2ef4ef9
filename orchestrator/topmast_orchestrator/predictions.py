"""Steps 4 and 6: fragments from predicted models."""

from __future__ import annotations

from typing import TYPE_CHECKING

from topmast_orchestrator.assembly import weigh
from topmast_orchestrator.machine import Plan
from topmast_orchestrator.references import Ref
from topmast_orchestrator.roles import PREDICTED
from topmast_orchestrator.specimen import Specimen
from topmast_orchestrator.stage_names import fitter, scorer

if TYPE_CHECKING:
    from topmast_core.structure.structure import Structure
    from topmast_core.tracing.fragments import Fragments

LEAST_MATCHED = (30, 50)  # Λ; only an exhaustive build goes past the first
SEARCHES = {"fast": 1, "standard": 4, "exhaustive": None}  # domains, or all of them


def load_predictions(plan: Plan) -> list[Ref[Structure]]:
    return [plan.run(f"load/{file}", scorer.import_model, file) for file in plan.given(PREDICTED)]


def predicted_pools(
    plan: Plan, specimen: Specimen, traced: list[Ref[Fragments]]
) -> dict[str, list[Ref[Fragments]]]:
    """Step 7's further pools of libraries, by label."""
    given = load_predictions(plan)
    templates = plan.run("templates", fitter.gather_templates, specimen.sequences, given)
    if not plan.facts(templates)["templates"]:
        return {}

    effort = plan.job.settings.effort
    exhaustive = effort == "exhaustive"
    matches = [
        plan.run(f"match/{least}", fitter.match_fragments, templates, traced, least_matched=least)
        for least in LEAST_MATCHED[: None if exhaustive else 1]
    ]
    fits = plan.run(
        "fit_domains", fitter.fit_domains, specimen.prepared, templates, traced, matches[0],
        searches=SEARCHES[effort],
    )  # fmt: skip
    weighed = {proposed: weigh(plan, specimen, proposed) for proposed in [*matches, fits]}
    found = {each: weighed[each] for each in weighed if plan.facts(each)["fragments"]}
    if not found:
        return {}
    pools = {"combined": [*traced, *found.values()]}
    if exhaustive:
        pools |= {match: [*traced, found[match]] for match in matches if match in found}
        pools |= {"fitted": [found[fits]]} if fits in found else {}
    return pools
