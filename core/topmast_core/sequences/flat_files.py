"""The text format of GenBank and GenPept, and that of UniProt and EMBL."""

import re
from collections.abc import Iterator

from topmast_core.errors import InputError
from topmast_core.sequences.entry import Entry
from topmast_core.sequences.spelling import entries_of

_NAME = re.compile(r"^(?:LOCUS|ID) +([^\s;]+)", re.MULTILINE)
_BEFORE_SEQUENCE = re.compile(r"^(?:ORIGIN|SQ {3}).*", re.MULTILINE)


def flat_file_entries(text: str, file_name: str) -> Iterator[Entry]:
    line = 1
    for record in re.split(r"^//.*", text, flags=re.MULTILINE):
        if name := _NAME.search(record):
            annotation, *body = _BEFORE_SEQUENCE.split(record)
            if len(body) != 1:
                raise InputError(f"{file_name} does not state the one sequence of '{name[1]}'.")
            yield from entries_of(name[1], body[0], file_name, line + annotation.count("\n"))
        line += record.count("\n")
