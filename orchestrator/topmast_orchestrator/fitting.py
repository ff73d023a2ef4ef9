"""The protocol of `topmast fit`."""

from topmast_orchestrator.machine import Plan


def fit(plan: Plan) -> str:
    raise NotImplementedError
