"""Every kind of job, by the name of the command that starts it."""

from dataclasses import dataclass

from topmast_core.settings import Method
from topmast_orchestrator import deep_mainmast, fitting, mainmast, refinement, scoring
from topmast_orchestrator.machine import Plan, Protocol
from topmast_orchestrator.roles import Roles


@dataclass(frozen=True)
class JobKind:
    """A protocol that first checks the job's inputs, so that no driver can leave that out."""

    protocol: Protocol
    roles: Roles

    def __call__(self, plan: Plan) -> str:
        self.roles.check(plan.job.kind, plan.job.inputs)
        return self.protocol(plan)


def _build(plan: Plan) -> str:
    method = mainmast if plan.job.settings.method is Method.MAINMAST else deep_mainmast
    return method.build(plan)


_TO_BUILD = Roles(
    required=("map",),
    optional=("sequences", "database", "keep", "mask"),
    numbered=("predicted",),
    paired=("half",),
)
_MAP_AND_MODEL = Roles(required=("map", "model"), optional=("mask",), paired=("half",))

PROTOCOLS = {
    "build": JobKind(_build, _TO_BUILD),
    "fit": JobKind(fitting.fit, _MAP_AND_MODEL),
    "score": JobKind(scoring.score, _MAP_AND_MODEL),
    "refine": JobKind(refinement.refine, _MAP_AND_MODEL),
}
