"""Running a job of any kind, from the user's files to their result folder."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from topmast_orchestrator.events import Observer
from topmast_orchestrator.local import run_here

from topmast.result_folder import check_destination, write_folder
from topmast_core.errors import InputError
from topmast_core.settings import Settings
from topmast_core.source_file import OutputFiles, SourceFile
from topmast_core.threads import limit_threads

FilePath = str | PathLike[str]


def checked_settings(**choices: Any) -> Settings:
    try:
        return Settings(**choices)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"{fault['loc'][0]}: {fault['msg']}.") from error


def run_job(
    kind: str,
    paths: Mapping[str, FilePath],
    settings: Settings,
    folder: Path | None,
    *,
    overwrite: bool = False,
    threads: int | None = None,
    server: str | None = None,
    observe: Observer | None = None,
) -> OutputFiles:
    """Run a job here or on a server, and put its files in `folder` if there is one."""
    files = {role: SourceFile.at(Path(path)) for role, path in paths.items()}
    if folder:
        check_destination(folder, overwrite)
    observe = observe or (lambda event: None)
    if server:
        from topmast.remote import run_remotely

        output = run_remotely(server, kind, files, settings, observe)
    else:
        limit_threads(threads)
        output = run_here(kind, files, settings, observe)
    if folder:
        write_folder(output, folder, overwrite)
    return output
