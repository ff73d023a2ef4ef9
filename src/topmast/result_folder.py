"""Putting a job's files in the user's folder, without harming what is there."""

import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

from pydantic import ValidationError

from topmast.command_line import build_command
from topmast.report.names import ADDED_FILES
from topmast.sources import recorded_map
from topmast_core.errors import InputError, TopmastError
from topmast_core.files import atomic_path
from topmast_core.half_map_result import HALF_MAPS_FILE, SHARPENED_MAP_FILE
from topmast_core.hits import HITS_FILE
from topmast_core.result import (
    CONFIDENT_MODEL_FILE,
    FLIPPED_MAP_FILE,
    MODEL_FILE,
    RESULT_FILE,
    JobResult,
)
from topmast_core.source_file import OutputFiles, SourceFile


def expected_names(kind: str, roles: Iterable[str]) -> list[str]:
    """What a job may write, as far as can be told before it runs."""
    names = [RESULT_FILE, MODEL_FILE]
    if kind == "build":
        names += [*ADDED_FILES, CONFIDENT_MODEL_FILE, FLIPPED_MAP_FILE, "models/rank_02.cif"]
        names += [HITS_FILE] if "database" in roles else []
        names += [HALF_MAPS_FILE, SHARPENED_MAP_FILE] if "half/1" in roles else []
    return names


def check_destination(folder: Path, overwrite: bool, names: list[str] | None = None) -> None:
    """Refuse, before any work is done, a folder that could not take the result."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder} cannot be made a folder: {error.strerror}.") from error
    if not os.access(folder, os.W_OK):
        raise InputError(f"{folder} cannot be written to.")
    for path in (folder / name for name in names or [RESULT_FILE, MODEL_FILE]):
        if not overwrite and os.path.lexists(path):
            raise InputError(f"{path} exists; choose another folder or pass --overwrite.")


def write_folder(
    output: OutputFiles,
    folder: Path,
    overwrite: bool,
    inputs: Mapping[str, SourceFile] | None = None,
    circumstances: Mapping[str, object] | None = None,
) -> OutputFiles:
    """Write a job's files, with the report if it is a build, and return all that was written."""
    result = JobResult.model_validate_json(output.files[-1].text)
    if result.kind == "build":
        from topmast.report.adding import with_report

        map = inputs["map"] if inputs else recorded_map(result.inputs)
        output = with_report(output, map, build_command(result, folder, circumstances or {}))
    spared = {file.path.resolve() for file in (inputs or {}).values()}
    try:
        _replace(output, folder, overwrite, spared)
    except OSError as error:
        raise TopmastError(f"The result cannot be written to {folder}: {error}.") from error
    return output


def _replace(output: OutputFiles, folder: Path, overwrite: bool, spared: set[Path]) -> None:
    """`result.json` goes first and comes last, so a folder that has one is complete.

    Nothing of an earlier result is touched until all of the new one is on the disk.
    """
    names = [file.name for file in output.files]
    check_destination(folder, overwrite, names)
    stale = [_inside(folder, name) for name in sorted(set(_earlier_files(folder)) - set(names))]
    with ExitStack() as renames:
        for file in reversed(output.files):
            path = _inside(folder, file.name)
            path.parent.mkdir(parents=True, exist_ok=True)
            renames.enter_context(atomic_path(path)).write_bytes(file.content.data)
        for path in [folder / RESULT_FILE, *stale]:
            if path.resolve() not in spared:
                path.unlink(missing_ok=True)


def _earlier_files(folder: Path) -> list[str]:
    try:
        return JobResult.model_validate_json((folder / RESULT_FILE).read_bytes()).files
    except (FileNotFoundError, ValidationError):
        return []


def _inside(folder: Path, name: str) -> Path:
    if not (folder / name).parent.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"The result lists {name}, which lies outside {folder}.")
    return folder / name
