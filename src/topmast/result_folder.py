"""Putting a job's files in the user's folder, without harming what is there."""

import glob
import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

from pydantic import ValidationError

from topmast.added_files import ADDED_FILES
from topmast.command_line import build_command
from topmast.sources import recorded_map
from topmast_core.errors import InputError, TopmastError
from topmast_core.files.atomic import atomic_path
from topmast_core.files.source_file import OutputFiles, SourceFile
from topmast_core.results.half_maps import HALF_MAPS_FILE, SHARPENED_MAP_FILE
from topmast_core.results.hits import HITS_FILE
from topmast_core.results.result import (
    CONFIDENT_MODEL_FILE,
    FLIPPED_MAP_FILE,
    MODEL_FILE,
    RESULT_FILE,
    JobResult,
)


def expected_names(kind: str, roles: Iterable[str]) -> list[str]:
    """What a job may write, as far as can be told before it runs. Some are glob patterns."""
    names = [RESULT_FILE, MODEL_FILE]
    if kind == "build":
        names += [*ADDED_FILES, CONFIDENT_MODEL_FILE, FLIPPED_MAP_FILE, "models/rank_[0-9]*.cif"]
        names += [HITS_FILE] if "database" in roles else []
        names += [HALF_MAPS_FILE, SHARPENED_MAP_FILE] if "half/1" in roles else []
    return names + (["poses/pose_[0-9]*.cif"] if kind == "fit" else [])


def check_destination(
    folder: Path, overwrite: bool, names: list[str] | None = None, inputs: Iterable[Path] = ()
) -> None:
    """Refuse, before any work is done, a folder that could not take the result."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder} cannot be made a folder: {error.strerror}.") from error
    if not os.access(folder, os.W_OK):
        raise InputError(f"{folder} cannot be written to.")
    in_the_way = _present(folder, names or [RESULT_FILE, MODEL_FILE])
    # A flipped map is built in again as a matter of course, and is then not flipped again.
    refuse_replacing([path for path in in_the_way if path.name != FLIPPED_MAP_FILE], inputs)
    if in_the_way and not overwrite:
        raise InputError(f"{in_the_way[0]} exists; choose another folder or pass --overwrite.")


def check_fetching(
    folder: Path, overwrite: bool, kind: str, inputs: Mapping[str, tuple[str, str]]
) -> None:
    """The same for a job on a server, whose inputs are known by role, as a name and sha256."""
    names = expected_names(kind, inputs)
    here = _recorded_inputs(inputs.values(), _present(folder, names))
    check_destination(folder, overwrite, names, here)


def refuse_replacing(paths: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Not even --overwrite replaces an input, which may hold hours of work by hand."""
    for path in _among(paths, inputs):
        raise InputError(
            f"{path} is an input, and the result would replace it; choose another folder, or "
            "give a copy under another name."
        )


def files_at_stake(folder: Path, names: list[str]) -> list[Path]:
    """What a result of those names would replace or remove."""
    return _present(folder, [*names, *map(glob.escape, _earlier_files(folder))])


def _recorded_inputs(inputs: Iterable[tuple[str, str]], at_stake: list[Path]) -> list[Path]:
    """Where the inputs of a job that was started earlier may be, from each one's name and sha256.

    One that is not found by its name, as from another working folder, is known by its content.
    """
    named = [(Path(name), sha256) for name, sha256 in inputs]
    lost = {sha256 for path, sha256 in named if not os.path.isfile(path)}  # noqa: PTH113
    alike = [path for path in at_stake if path.is_file() and SourceFile.at(path).sha256 in lost]
    return [*(path for path, _ in named), *alike]


def _present(folder: Path, names: list[str]) -> list[Path]:
    """Broken links too, which `Path.glob` passes over."""
    found = (glob.glob(name, root_dir=folder) for name in names)  # noqa: PTH207
    return [folder / path for paths in found for path in sorted(paths)]


def _among(paths: Iterable[Path], others: Iterable[Path]) -> list[Path]:
    """Those that are the same file as one of the others, by whatever link or spelling."""
    known = {_identity(other) for other in others} - {None}
    return [path for path in paths if _identity(path) in known]


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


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
    if inputs:
        spared = [file.path for file in inputs.values()]
    else:
        recorded = [(file["name"], file["sha256"]) for file in result.inputs.values()]
        spared = _recorded_inputs(recorded, files_at_stake(folder, [f.name for f in output.files]))
    try:
        _replace(output, folder, overwrite, spared)
    except OSError as error:
        raise TopmastError(f"The result cannot be written to {folder}: {error}.") from error
    return output


def _replace(output: OutputFiles, folder: Path, overwrite: bool, spared: list[Path]) -> None:
    """`result.json` goes first and comes last, so a folder that has one is complete.

    Nothing of an earlier result is touched until all of the new one is on the disk.
    """
    names = [file.name for file in output.files]
    refuse_replacing([folder / name for name in names], spared)
    check_destination(folder, overwrite, names)
    stale = [_inside(folder, name) for name in sorted(set(_earlier_files(folder)) - set(names))]
    with ExitStack() as renames:
        for file in reversed(output.files):
            path = _inside(folder, file.name)
            path.parent.mkdir(parents=True, exist_ok=True)
            renames.enter_context(atomic_path(path)).write_bytes(file.content.data)
        for path in [folder / RESULT_FILE, *stale]:
            if not _among([path], spared):
                path.unlink(missing_ok=True)


def _earlier_files(folder: Path) -> list[str]:
    try:
        return JobResult.model_validate_json((folder / RESULT_FILE).read_bytes()).files
    except (OSError, ValidationError):
        return []


def _inside(folder: Path, name: str) -> Path:
    if not (folder / name).parent.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"The result lists {name}, which lies outside {folder}.")
    return folder / name
