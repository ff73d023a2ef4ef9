"""Everything besides its arguments that a stage's result depends on, as one checksum."""

import hashlib
import importlib
import os
from collections.abc import Callable
from pathlib import Path

from topmast_core.execution.chosen_weights import chosen_weights
from topmast_runtime.digest import digest


def by_content(file: Path) -> str:
    """The same on every machine that has the file."""
    return hashlib.sha256(file.read_bytes()).hexdigest()


def by_date(file: Path) -> str:
    """Reads nothing, for a build that would have to wait."""
    state = file.stat()
    return f"{file} {state.st_size} {state.st_mtime_ns}"


def fingerprint(service: str, stamp: Callable[[Path], str] = by_content) -> str:
    """Of the code and data of the core and the service, the weights, and the stages' settings."""
    files = []
    for package in ("topmast_core", f"topmast_{service}"):
        found = Path(*importlib.import_module(package).__path__).rglob("*.*")
        files += sorted(file for file in found if "__pycache__" not in file.parts)
    if weights := chosen_weights():
        files += sorted(weights.glob("*.safetensors"))
    settings = {name: value for name, value in os.environ.items() if name.startswith("TOPMAST_")}
    return digest([stamp(file) for file in files if file.is_file()], settings)
