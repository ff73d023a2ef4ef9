"""Running a job of any kind, from the user's files to their result folder."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from topmast.result_folder import check_destination, expected_names, write_folder
from topmast.sources import gather
from topmast_core.errors import InputError, NothingBuiltError
from topmast_core.execution.chosen_weights import using_weights
from topmast_core.execution.threads import limit_threads
from topmast_core.files.source_file import OutputFiles
from topmast_core.settings import Settings
from topmast_orchestrator.checkpoints import Checkpoints
from topmast_orchestrator.events import Observer
from topmast_orchestrator.local import run_here

FilePath = str | os.PathLike[str]
RESUME_FOLDER = ".topmast-resume"


def checked_settings(**choices: Any) -> Settings:
    try:
        return Settings(**choices)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"{fault['loc'][0]}: {fault['msg']}.") from error


def check_weights(weights: FilePath | None, server: str | None) -> None:
    if weights and server:
        raise InputError("--weights is for local runs; a server's operator chooses its weights.")
    if weights and not any(Path(weights).glob("*.safetensors")):
        raise InputError(f"{weights} is not a folder of weights, such as `topmast train` writes.")


def run_job(
    kind: str,
    paths: Mapping[str, FilePath],
    settings: Settings,
    folder: Path | None,
    *,
    overwrite: bool = False,
    threads: int | None = None,
    server: str | None = None,
    weights: FilePath | None = None,
    observe: Observer | None = None,
) -> OutputFiles:
    """Run a job here or on a server, and put its files in `folder` if there is one."""
    check_weights(weights, server)
    observe = observe or (lambda event: None)
    files = gather({role: Path(path) for role, path in paths.items()}, settings.voxel_size, observe)
    if folder:
        inputs = [file.path for file in files.values()]
        check_destination(folder, overwrite, expected_names(kind, files), inputs)
    checkpoints = Checkpoints(folder / RESUME_FOLDER, files) if folder else None
    limit_threads(threads)
    with _kept_if_interrupted(checkpoints):
        if server:
            from topmast.remote import run_remotely

            output = run_remotely(server, kind, files, settings, observe)
        else:
            with using_weights(weights):
                output = run_here(kind, files, settings, observe, checkpoints=checkpoints)
        if folder:
            circumstances = {"threads": threads, "server": server, "weights": weights}
            output = write_folder(output, folder, overwrite, files, circumstances)
    return output


@contextmanager
def _kept_if_interrupted(checkpoints: Checkpoints | None) -> Iterator[None]:
    """They are discarded once the job has an answer, be it a refusal."""
    try:
        yield
    except (InputError, NothingBuiltError):
        if checkpoints:
            checkpoints.discard()
        raise
    if checkpoints:
        checkpoints.discard()
