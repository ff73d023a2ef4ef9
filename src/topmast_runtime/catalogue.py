"""Which services are installed: every package `topmast_NAME` that declares `STAGES`."""

import importlib
import pkgutil
from functools import cache


@cache
def services() -> dict[str, list[str]]:
    """Each service's stages, by their full names."""
    found = {}
    for module in pkgutil.iter_modules():
        if module.ispkg and module.name.startswith("topmast_"):
            stages = getattr(importlib.import_module(module.name), "STAGES", None)
            if stages is not None:
                service = module.name.removeprefix("topmast_")
                found[service] = [f"{service}.{stage}" for stage in stages]
    return found


def service_of(stage: str) -> str:
    return stage.partition(".")[0]
