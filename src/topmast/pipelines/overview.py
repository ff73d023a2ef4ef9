"""`summary.html`: many maps at a glance, each with a link to its report."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from urllib.parse import quote

from topmast.added_files import REPORT_FILE
from topmast.report.templating import fill, sources
from topmast.summary import warnings
from topmast_core.errors import InputError
from topmast_core.files.atomic import atomic_path
from topmast_core.results.result import RESULT_FILE, BuildResult

OVERVIEW_FILE = "summary.html"
FAILED = "failed"
MARK = "<!-- Topmast writes this page again after each map. -->"


@dataclass(frozen=True)
class Entry:
    name: str
    verdict: str  # or why there is none
    note: str
    time: datetime = field(default_factory=datetime.now)
    link: str | None = None
    sequences: float | None = None  # the share that is built
    density: float | None = None  # the share that is explained
    residues: int | None = None
    resolution: float | None = None  # Å


def built_entry(name: str, result: BuildResult, folder: Path, out: Path) -> Entry:
    """For the page in `out`, of the result in `folder`."""
    share = result.completeness
    guessed = [] if result.sequenced else ["The amino acids are guesses."]
    return Entry(
        name,
        result.verdict,
        " ".join([*guessed, *warnings(result)]),
        written_at(folder / RESULT_FILE),
        link="./" + quote(os.fsencode(folder.relative_to(out) / REPORT_FILE)),
        sequences=share.sequences if share else None,
        density=share.density if share else None,
        residues=result.models[0].residues,
        resolution=round(result.survey.resolution, 2) if result.survey else None,
    )


def written_at(path: Path) -> datetime:
    return datetime.fromtimestamp(path.stat().st_mtime)


def check_overview(out: Path) -> None:
    """Someone else's page of that name is not replaced."""
    page = out / OVERVIEW_FILE
    if page.exists() and not (page.is_file() and MARK.encode() in page.read_bytes()):
        raise InputError(f"{page} exists, and is not Topmast's; move it or choose another folder.")


def write_overview(out: Path, entries: Sequence[Entry]) -> None:
    text = fill(
        "overview.html",
        entries=entries,
        counts=Counter(entry.verdict for entry in entries),
        shown=lambda style, value: "–" if value is None else style.format(value),
        styles=sources("base", ".css"),
        MARK=MARK,
    )
    with atomic_path(out / OVERVIEW_FILE) as scratch:
        scratch.write_text(text, "utf-8", "replace")
