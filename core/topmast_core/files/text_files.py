"""Users' text files, in any usual encoding, with any line ends, and gzipped or not."""

import gzip
import re
import zlib
from pathlib import Path

from charset_normalizer import from_bytes

from topmast_core.errors import InputError

ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]  # 16 and 32 need their marks
DOCUMENTS = {  # by their first bytes
    rb"\s*\{\\rtf": "an RTF document",
    rb"PK\x03\x04": "a Word (.docx), Excel (.xlsx) or other zipped file",
    rb"\xd0\xcf\x11\xe0": "a Word (.doc) or Excel (.xls) file",
    rb"%PDF": "a PDF document",
    rb"(?i)\s*<(!doctype|html|\?xml)": "a web page or XML",
    rb"(?s).{5}SnapGene": "a SnapGene file",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd": "compressed otherwise than by gzip",
}


def read_text(path: Path, name: str, megabytes: int) -> str:
    """With Unix line ends. `name` is the file's as the user knows it."""
    content = _read_bytes(path, name, megabytes)
    for start, document in DOCUMENTS.items():
        if re.match(start, content):
            raise InputError(f"{name} is {document}; save what it holds as plain text.")
    # Sequences and coordinates are no language, so none is sampled: the first that fits is taken.
    match = from_bytes(
        content, steps=1, chunk_size=0, cp_isolation=ENCODINGS, preemptive_behaviour=False
    ).best()
    if match is None or "\0" in (text := str(match)):
        raise InputError(f"{name} is not a text file, or is UTF-16 with no byte-order mark.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _read_bytes(path: Path, name: str, megabytes: int) -> bytes:
    try:
        with path.open("rb") as raw:
            packed = name.lower().endswith(".gz") or raw.peek(2).startswith(b"\x1f\x8b")
            content = (gzip.GzipFile(fileobj=raw) if packed else raw).read(megabytes * 10**6 + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{name} is cut short, damaged or not gzipped.") from error
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}.") from error
    if len(content) > megabytes * 10**6:
        raise InputError(f"{name} is past the limit of {megabytes} MB.")
    return content
