"""A file that the user handed in, and the files handed back."""

import hashlib
import os
from pathlib import Path
from typing import Annotated, Self

import numpy as np

from topmast_core.errors import InputError
from topmast_core.record import Record, Shape


def name_of(path: Path) -> str:
    """A path as text that can be stored, whatever its file system's encoding."""
    return os.fsencode(path).decode(errors="replace")


class SourceFile(Record):
    name: str  # as the user knows it, for messages
    path: Path  # where the running process can read it
    sha256: str

    @classmethod
    def at(cls, path: Path, name: str | None = None) -> Self:
        name = name or name_of(path)
        try:
            with path.open("rb") as stream:
                digest = hashlib.file_digest(stream, "sha256").hexdigest()
        except OSError as error:
            raise InputError(f"{name} cannot be read: {error.strerror}.") from error
        return cls(name=name, path=path, sha256=digest)


class OutputFile(Record):
    name: str  # relative to the result folder, with forward slashes
    content: Annotated[np.ndarray, Shape("bytes", np.uint8)]

    @classmethod
    def of_text(cls, name: str, text: str) -> Self:
        return cls(name=name, content=np.frombuffer(text.encode(), np.uint8))

    @property
    def text(self) -> str:
        return self.content.tobytes().decode()


class OutputFiles(Record):
    """What a job delivers. The last file is `result.json`, which marks a folder as complete."""

    files: tuple[OutputFile, ...]
