"""The MAINMAST protocol: tracing from density alone."""

from topmast_orchestrator.machine import Plan


def build(plan: Plan) -> str:
    raise NotImplementedError
