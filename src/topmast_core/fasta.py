"""FASTA files as people save them."""

import re
from collections.abc import Iterator
from pathlib import Path

from topmast_core.errors import InputError
from topmast_core.source_file import SourceFile
from topmast_core.text_files import read_text

_SPACING = re.compile(r"[0-9\s\u200b\ufeff]+")  # position numbers, and what pasting leaves behind
_STRANGER = re.compile(r"[^A-Za-z*]")


def read_records(file: SourceFile, megabytes: int) -> Iterator[tuple[str, str]]:
    """Each record's name and upper-case letters. Stops (*) remain only before its end."""
    text = read_text(file.path, file.name, megabytes)
    # Files that were joined with cat have byte-order marks inside.
    parts = re.split(r"^(?:[^\S\n]|\ufeff)*>(.*)", text, flags=re.MULTILINE)
    line, names = 1, [Path(file.name).stem, *parts[1::2]]
    for index, (name, body) in enumerate(zip(names, parts[::2], strict=True)):
        letters = _letters(body, file.name, line)
        line += body.count("\n")
        if index or (letters and len(names) == 1):
            yield name.strip(), letters
        elif letters:
            raise InputError(
                f"{file.name} has text before its first header; give it a '>' line, or delete it."
            )


def _letters(body: str, file_name: str, first_line: int) -> str:
    rows = [_SPACING.sub("", row) for row in body.split("\n")]
    rows = ["" if row.startswith((";", "#", "//")) else row for row in rows]
    for number, row in enumerate(rows, first_line):
        if stranger := _STRANGER.search(row):
            advice = "; give unaligned sequences" if stranger[0] == "-" else ""
            raise InputError(
                f"{file_name}, line {number}, has {stranger[0]!r}, which is not a letter of a "
                f"FASTA sequence{advice}."
            )
    return "".join(rows).upper().rstrip("*")
