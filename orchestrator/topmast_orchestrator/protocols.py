"""Every kind of job, by the name of the command that starts it."""

from topmast_orchestrator import deep_mainmast, fitting, refinement, scoring
from topmast_orchestrator.machine import Protocol

PROTOCOLS: dict[str, Protocol] = {
    "build": deep_mainmast.build,
    "fit": fitting.fit,
    "score": scoring.score,
    "refine": refinement.refine,
}
