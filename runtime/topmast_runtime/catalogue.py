"""Which services are installed: every package `topmast_NAME` that has a `stages.py`."""

import pkgutil
from functools import cache

from topmast_core.stage import stages_of


@cache
def services() -> dict[str, list[str]]:
    """Each service's stages, by their full names."""
    found = {}
    for module in pkgutil.iter_modules():
        if module.ispkg and module.name.startswith("topmast_"):
            service = module.name.removeprefix("topmast_")
            if stages := stages_of(service):
                found[service] = [f"{service}.{stage}" for stage in stages]
    return found


def service_of(stage: str) -> str:
    return stage.partition(".")[0]
