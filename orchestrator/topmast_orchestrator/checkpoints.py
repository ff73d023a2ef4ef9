"""Finished tasks on disk, so that an interrupted job goes on where it stopped."""

import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from topmast_core.encoding import decode, encode
from topmast_core.errors import InputError
from topmast_core.files.atomic import atomic_path
from topmast_core.files.source_file import OutputFiles, SourceFile
from topmast_core.maps.density import DensityMap
from topmast_core.record import Record
from topmast_orchestrator.machine import Outcome, Task
from topmast_runtime.digest import digest
from topmast_runtime.fingerprint import by_date, fingerprint

NOT_STORED = (DensityMap, OutputFiles)  # large, and about as quick to make again as to store


class Checkpoint(Record):
    result: Record
    outcome: Outcome


class Checkpoints:
    """A task is stored under a checksum of its stage, options, code, weights and inputs."""

    def __init__(self, folder: Path, files: Mapping[str, SourceFile]) -> None:
        self._folder = folder
        self._keys = {role: digest(file.name, file.sha256) for role, file in files.items()}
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
            self._installed[service] = fingerprint(service, by_date)
        inputs = [self._keys[name] for name in task.needs]
        key = digest(task.model_dump(), inputs, self._installed[service])
        self._keys[task.name] = key
        return self._folder / key
