"""Sequences with no header. A blank line parts two, unless the layout shows that one goes on."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from topmast_core.errors import InputError
from topmast_core.sequences.entry import Entry
from topmast_core.sequences.spelling import entries_of, rows_of, without_comments

USUAL_WIDTHS = (50, 60, 70, 80, 100, 120)  # letters, at which programs wrap sequences
RULER_STEP = 10  # residues, at most
LONGEST_TITLE = 40  # letters


class Paragraph(NamedTuple):
    start: int  # in the text
    line: int
    rows: list[str]  # of letters
    numbers: list[int]  # positions, in a margin or on a ruler


def headerless_entries(text: str, file_name: str) -> Iterator[Entry]:
    """They are named after the file."""
    paragraphs = list(_paragraphs(text))
    if not paragraphs:
        return
    firsts = list(_first_paragraphs(paragraphs, file_name))
    bounds = pairwise([*(first.start for first in firsts), len(text)])
    for number, (first, (start, end)) in enumerate(zip(firsts, bounds, strict=True), 1):
        name = Path(file_name).stem + (f" {number}" if len(firsts) > 1 else "")
        entries = list(entries_of(name, text[start:end], file_name, first.line))
        if _starts_with_title(first, paragraphs[-1], entries):
            raise InputError(
                f"{file_name}, line {first.line}, looks like a title; move it after a '>'."
            )
        yield from entries


def _paragraphs(text: str) -> Iterator[Paragraph]:
    line, counted = 1, 0
    for match in re.finditer(r"^(.*\S.*(\n|\Z))+", text, re.MULTILINE):
        line, counted = line + text.count("\n", counted, match.start()), match.start()
        if rows := [row for row in rows_of(match[0]) if row]:
            numbers = re.findall(r"\b[0-9]{1,9}\b", without_comments(match[0]))
            yield Paragraph(match.start(), line, rows, [int(number) for number in numbers])


def _first_paragraphs(paragraphs: list[Paragraph], file_name: str) -> Iterator[Paragraph]:
    """Those that start a sequence."""
    width = max(len(row) for paragraph in paragraphs for row in paragraph.rows)
    full_rows = sum(len(row) == width for paragraph in paragraphs for row in paragraph.rows)
    double_spaced = len(paragraphs) > 2 and all(len(each.rows) == 1 for each in paragraphs)
    yield paragraphs[0]
    for before, after in pairwise(paragraphs):
        wrapped = width in USUAL_WIDTHS or len(before.rows) > 1 or full_rows > 2
        if before.numbers and after.numbers:
            if not _numbers_go_on(before, after):
                yield after
        elif before.numbers and len(before.rows[-1]) == width and _is_remnant(after):
            continue
        elif not wrapped or len(before.rows[-1]) < width or before.rows[-1].endswith("*"):
            yield after
        elif not (double_spaced and width in USUAL_WIDTHS):
            raise InputError(
                f"{file_name}, line {after.line}, may start a sequence or go on with the one "
                "before the blank line; put a '>' line before each sequence."
            )


def _numbers_go_on(before: Paragraph, after: Paragraph) -> bool:
    """They may mark the starts of lines, their ends or a ruler, and count letters or codes."""
    steps = after.numbers[0] - before.numbers[0], after.numbers[-1] - before.numbers[-1]
    lengths = (sum(len(row.rstrip("*")) for row in each.rows) for each in (before, after))
    on_ruler = len(before.numbers) > len(before.rows)
    if on_ruler and 0 < after.numbers[0] - before.numbers[-1] <= RULER_STEP:
        return True
    return any(length in (step, 3 * step) for step, length in zip(steps, lengths, strict=True))


def _is_remnant(paragraph: Paragraph) -> bool:
    """Too short to reach a ruler's next number: nine letters, or four three-letter codes."""
    return sum(map(len, paragraph.rows)) <= 12


def _starts_with_title(first: Paragraph, last: Paragraph, entries: list[Entry]) -> bool:
    """A short first line is one if a far longer one follows, or if it alone has small letters."""
    row, *others = first.rows
    in_codes = 2 * sum(len(entry.letters) for entry in entries) < len("".join(first.rows))
    if len(row) > LONGEST_TITLE or row.endswith(":") or (in_codes and len(entries) == 1):
        return False
    stands_out = not row.isupper() and last.rows[-1].isupper()
    return stands_out or (bool(others) and len(others[0]) > 2 * len(row))
