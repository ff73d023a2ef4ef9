"""FASTA as people save it, with its dialects: PIR, and the inputs of ColabFold, Boltz and Chai."""

import re
from collections.abc import Iterator

from topmast_core.errors import InputError
from topmast_core.sequences.entry import Entry
from topmast_core.sequences.spelling import entries_of, rows_of

HEADER = (
    r"^(?:[^\S\n]|\ufeff)*>(.*)"  # files that were joined with cat have byte-order marks inside
)
_PIR_TYPE = re.compile(r"(?:[PF]1|(?P<nucleic>[DR][LC]|N[13])|XX);")
_PIR_COMMENT = re.compile(r"^[CR];.*", re.MULTILINE)
# A title may be forgotten. It is then the sequence that follows the header, or all that does.
_PIR_TITLE = re.compile(r"\A\n(?![A-Z]{30,}\*? *\n|[A-Z ]+\*).+(?=\n\s*\S)")
_LIGAND = re.compile(r"\w+\|(ccd|smiles)\b|(ligand|glycan)\|")


def fasta_entries(text: str, file_name: str) -> Iterator[Entry]:
    before, *parts = re.split(HEADER, text, flags=re.MULTILINE)
    if any(rows_of(_PIR_COMMENT.sub("", before))):
        raise InputError(
            f"{file_name} has text before its first header; give it a '>' line, or delete it."
        )
    line = 1 + before.count("\n")
    for name, body in zip(map(str.strip, parts[::2]), parts[1::2], strict=True):
        if pir := _PIR_TYPE.match(name):
            name = name[pir.end() :].strip()
            body = _PIR_COMMENT.sub("", _PIR_TITLE.sub("\n", body)).replace("/", ":")
        if not _LIGAND.match(name):
            for entry in entries_of(name, body, file_name, line):
                yield entry._replace(stated_nucleic=True) if pir and pir["nucleic"] else entry
        line += body.count("\n")
