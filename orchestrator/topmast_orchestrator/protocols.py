"""Every kind of job, by the name of the command that starts it."""

from collections.abc import Callable
from dataclasses import dataclass

from topmast_core.files.source_file import OutputFiles
from topmast_orchestrator import deep_mainmast, fitting, mainmast, refinement, scoring
from topmast_orchestrator.machine import Plan
from topmast_orchestrator.references import Ref
from topmast_orchestrator.roles import (
    DATABASE,
    HALF,
    KEEP,
    MAP,
    MASK,
    MODEL,
    PREDICTED,
    SEQUENCES,
    Roles,
)


@dataclass(frozen=True)
class JobKind:
    """A protocol that first checks the job's inputs, so that no driver can leave that out."""

    protocol: Callable[[Plan], Ref[OutputFiles]]
    roles: Roles

    def __call__(self, plan: Plan) -> Ref[OutputFiles]:
        self.roles.check(plan.job.kind, plan.job.inputs)
        return self.protocol(plan)


def _build(plan: Plan) -> Ref[OutputFiles]:
    method = mainmast if plan.job.settings.method == "mainmast" else deep_mainmast
    return method.build(plan)


_TO_BUILD = Roles(
    required=(MAP,),
    optional=(SEQUENCES, DATABASE, KEEP, MASK),
    numbered=(PREDICTED,),
    paired=(HALF,),
)
_MAP_AND_MODEL = Roles(required=(MAP, MODEL), optional=(MASK,), paired=(HALF,))

PROTOCOLS = {
    "build": JobKind(_build, _TO_BUILD),
    "fit": JobKind(fitting.fit, _MAP_AND_MODEL),
    "score": JobKind(scoring.score, _MAP_AND_MODEL),
    "refine": JobKind(refinement.refine, _MAP_AND_MODEL),
}
