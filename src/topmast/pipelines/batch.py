"""Many maps in one process, which loads the networks once."""

import csv
import io
import os
from collections.abc import Iterator
from dataclasses import astuple, dataclass, fields
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from topmast.pipelines.neighbours import nearest_fasta, stem
from topmast.pipelines.overview import FAILED, Entry, built_entry, check_overview, write_overview
from topmast.pipelines.unattended import Failure, check_options, try_building
from topmast.result_folder import (
    check_destination,
    expected_names,
    files_at_stake,
    refuse_replacing,
)
from topmast.sources import emdb_number
from topmast.text import cell, printable
from topmast_core.errors import InputError
from topmast_core.files.atomic import atomic_path
from topmast_core.files.source_file import SourceFile, name_of
from topmast_core.results.result import RESULT_FILE, BuildResult

SUMMARY_FILE = "summary.tsv"


@dataclass(frozen=True)
class Row:
    """A line of `summary.tsv`."""

    map: str
    verdict: str
    residues: int | None = None
    confident: int | None = None
    resolution: float | None = None  # Å
    folder: str = ""
    note: str = ""
    format: int = 1


HEADER = [field.name for field in fields(Row)]


def build_all(
    maps: list[Path], fasta: Path | None, out: Path, options: dict[str, Any]
) -> Iterator[Row]:
    """The table and page are written again after each map. A result that is there is kept."""
    check_options(options)
    folders, summary = _folders(maps, out), out / SUMMARY_FILE
    check_destination(out, options["overwrite"] or _is_ours(summary), [SUMMARY_FILE])
    check_overview(out)
    if options["overwrite"]:  # one map's result must not take the place of another map
        names = expected_names("build", [])
        at_stake = (path for folder in folders.values() for path in files_at_stake(folder, names))
        refuse_replacing(at_stake, maps)
    rows, entries = [], []
    for map, folder in folders.items():
        outcome = _build(map, fasta, folder, options)
        if isinstance(outcome, Failure):
            entries.append(Entry(name_of(map), FAILED, outcome.message))
            rows.append(Row(name_of(map), FAILED, note=outcome.message))
        else:
            entries.append(built_entry(name_of(map), outcome, folder, out))
            rows.append(_row(entries[-1], outcome, folder))
        write_overview(out, entries)
        with atomic_path(summary) as scratch:
            scratch.write_text(_tsv(rows), "utf-8")
        yield rows[-1]


def _folders(maps: list[Path], out: Path) -> dict[Path, Path]:
    """Named by as much of each map's path as tells it from the others."""
    whole = {map: Path(os.path.normpath(map.absolute())) for map in maps}
    top = os.path.commonpath([path.parent for path in whole.values()])
    folders = {map: out / p.parent.relative_to(top) / stem(p) for map, p in whole.items()}
    first: dict[Path, Path] = {}
    for map, folder in folders.items():
        if first.setdefault(folder, map) != map:
            raise InputError(f"{first[folder]} and {map} would both be built into {folder}.")
    return folders


def _build(
    map: Path, fasta: Path | None, folder: Path, options: dict[str, Any]
) -> BuildResult | Failure:
    try:
        if not fasta and not emdb_number(map):
            fasta = nearest_fasta(map, map.parent, options["database"])
        earlier = None if options["overwrite"] else _same_result(map, fasta, folder, options)
    except InputError as error:
        return Failure(str(error), lasting=True)
    return earlier or try_building(map, fasta, folder, options)


def _same_result(
    map: Path, fasta: Path | None, folder: Path, options: dict[str, Any]
) -> BuildResult | None:
    """What an earlier run of this batch left in the folder."""
    try:
        result = BuildResult.model_validate_json((folder / RESULT_FILE).read_bytes())
    except (OSError, ValidationError):
        return None
    for role, path in {"map": map, "sequences": fasta, "database": options["database"]}.items():
        recorded = result.inputs.get(role, {})
        if emdb_number(path or map) and role != "database":
            same = recorded.get("name", str(map)) == str(path or map)
        else:
            same = recorded.get("sha256") == (SourceFile.at(path).sha256 if path else None)
        if not same:
            return None
    return result if all(result.settings[n] == options[n] for n in ("effort", "refiner")) else None


def _row(entry: Entry, result: BuildResult, folder: Path) -> Row:
    return Row(
        entry.name, entry.verdict, entry.residues, result.models[0].confident_residues,
        entry.resolution, name_of(folder), entry.note,
    )  # fmt: skip


def _tsv(rows: list[Row]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows([HEADER, *(map(cell, astuple(row)) for row in rows)])
    return text.getvalue()


def _is_ours(summary: Path) -> bool:
    return summary.is_file() and summary.read_bytes().startswith(_tsv([]).encode())


def table(rows: list[Row]) -> str:
    """For the terminal."""
    shown = ("map", "verdict", "residues", "confident", "resolution", "note")
    values = [shown, *([getattr(row, name) for name in shown] for row in rows)]
    cells = [[printable("-" if value is None else str(value)) for value in row] for row in values]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
