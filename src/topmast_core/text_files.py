"""Users' text files, with any line ends or byte-order mark, and gzipped or not."""

import gzip
import zlib
from pathlib import Path

from topmast_core.errors import InputError


def read_text(path: Path, name: str, megabytes: int, errors: str = "strict") -> str:
    """`name` is the file's as the user knows it, and `errors` is as for `open`."""
    opener = gzip.open if name.lower().endswith(".gz") else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", errors=errors) as stream:
            text = stream.read(megabytes * 10**6 + 1)
    except UnicodeDecodeError as error:
        raise InputError(f"{name} is not UTF-8 text.") from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{name} is cut short, damaged or not gzipped.") from error
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}.") from error
    if len(text) > megabytes * 10**6:
        raise InputError(f"{name} is past the limit of {megabytes} MB.")
    return text
