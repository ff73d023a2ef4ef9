"""Every kind of job, by the name of the command that starts it."""

from topmast_core.settings import Method
from topmast_orchestrator import deep_mainmast, fitting, mainmast, refinement, scoring
from topmast_orchestrator.machine import Plan, Protocol


def _build(plan: Plan) -> str:
    method = mainmast if plan.job.settings.method is Method.MAINMAST else deep_mainmast
    return method.build(plan)


PROTOCOLS: dict[str, Protocol] = {
    "build": _build,
    "fit": fitting.fit,
    "score": scoring.score,
    "refine": refinement.refine,
}
