"""Putting a job's files in the user's folder, without harming what is there."""

import os
from pathlib import Path

from pydantic import ValidationError

from topmast_core.errors import InputError
from topmast_core.files import atomic_path
from topmast_core.result import RESULT_FILE, JobResult
from topmast_core.source_file import OutputFiles


def check_destination(folder: Path, overwrite: bool, names: list[str] | None = None) -> None:
    """Refuse, before any work is done, a folder that could not take the result."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder} cannot be made a folder: {error.strerror}.") from error
    if not os.access(folder, os.W_OK):
        raise InputError(f"{folder} cannot be written to.")
    for name in names or [RESULT_FILE, "model.cif"]:
        if not overwrite and (folder / name).exists():
            raise InputError(f"{folder / name} exists; choose another folder or pass --overwrite.")


def write_folder(output: OutputFiles, folder: Path, overwrite: bool) -> None:
    """`result.json` goes first and comes last, so a folder that has one is complete."""
    names = [file.name for file in output.files]
    check_destination(folder, overwrite, names)
    for name in [RESULT_FILE, *sorted(set(_earlier_files(folder)) - set(names))]:
        _inside(folder, name).unlink(missing_ok=True)
    for file in output.files:
        path = _inside(folder, file.name)
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_path(path) as scratch:
            scratch.write_bytes(file.content.tobytes())


def _earlier_files(folder: Path) -> list[str]:
    try:
        return JobResult.model_validate_json((folder / RESULT_FILE).read_bytes()).files
    except (FileNotFoundError, ValidationError):
        return []


def _inside(folder: Path, name: str) -> Path:
    if not (folder / name).parent.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"The result lists {name}, which lies outside {folder}.")
    return folder / name
