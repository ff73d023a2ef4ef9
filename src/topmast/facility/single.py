"""One named service, in this process."""

from topmast_core.errors import InputError
from topmast_runtime.catalogue import services
from topmast_runtime.config import Config, from_environment
from topmast_runtime.process import SetUp, serve


def _set_up(name: str) -> SetUp:
    """Imported late, so that a worker's own process stays small."""
    if name == "gateway":
        from topmast_orchestrator.service.gateway import set_up_gateway

        return set_up_gateway
    if name == "orchestrator":
        from topmast_orchestrator.service.conductor import set_up_orchestrator

        return set_up_orchestrator
    if name in services():
        from topmast_runtime.worker import set_up_worker

        return set_up_worker
    known = ", ".join(["gateway", "orchestrator", *services(), "triton"])
    raise InputError(f"There is no service {name!r}, only {known}.")


def serve_one(name: str) -> None:
    if name == "triton":
        from topmast.facility.triton import serve_triton

        serve_triton()
    else:
        set_up = _set_up(name)
        serve(name, from_environment(Config), set_up)
