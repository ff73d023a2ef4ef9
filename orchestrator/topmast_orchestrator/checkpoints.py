"""Finished tasks on disk, so that an interrupted job goes on where it stopped."""

import hashlib
import importlib
import json
import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from topmast_core.chosen_weights import chosen_weights
from topmast_core.density import DensityMap
from topmast_core.encoding import decode, encode
from topmast_core.errors import InputError
from topmast_core.files import atomic_path
from topmast_core.record import Record
from topmast_core.source_file import OutputFiles, SourceFile
from topmast_orchestrator.machine import Outcome, Task

FORMAT = 1
NOT_STORED = (DensityMap, OutputFiles)  # large, and about as quick to make again as to store


class Checkpoint(Record):
    result: Record
    outcome: Outcome


class Checkpoints:
    """A task is stored under a checksum of its stage, options, code, weights and inputs."""

    def __init__(self, folder: Path, files: Mapping[str, SourceFile]) -> None:
        self._folder = folder
        self._keys = {role: _checksum(file.name, file.sha256) for role, file in files.items()}
        self._installed: dict[str, str] = {}

    def load(self, task: Task) -> tuple[Record, Outcome] | None:
        try:
            stored = decode(self._path(task).read_bytes())
        except (OSError, InputError):  # not there, or damaged by whatever stopped the job
            return None
        return (stored.result, stored.outcome) if isinstance(stored, Checkpoint) else None

    def save(self, task: Task, result: Record, outcome: Outcome) -> None:
        if isinstance(result, NOT_STORED):
            return
        with suppress(OSError):  # the job itself can do without
            self._folder.mkdir(exist_ok=True)
            with atomic_path(self._path(task)) as scratch:
                scratch.write_bytes(encode(Checkpoint(result=result, outcome=outcome)))

    def discard(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _path(self, task: Task) -> Path:
        service = task.stage.partition(".")[0]
        if service not in self._installed:
            self._installed[service] = _installation(service)
        inputs = [self._keys[name] for name in task.needs]
        key = _checksum(FORMAT, task.model_dump(), inputs, self._installed[service])
        self._keys[task.name] = key
        return self._folder / key


def _installation(service: str) -> str:
    """Stands for a service's code, weights and environment. Files are not read, to save time."""
    packages = [importlib.import_module(f"topmast_{name}") for name in ("core", service)]
    files = [path for package in packages for path in Path(*package.__path__).rglob("*.*")]
    if weights := chosen_weights():
        files += weights.glob("*.safetensors")
    states = {str(path): path.stat() for path in files if "__pycache__" not in path.parts}
    return _checksum(
        {path: (state.st_size, state.st_mtime_ns) for path, state in states.items()},
        {name: value for name, value in os.environ.items() if name.startswith("TOPMAST_")},
    )


def _checksum(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()
