"""The stage contract.

A stage is a plain typed function. Its positional parameters are records, or lists of records;
its keyword-only parameters are JSON values; it returns one record, and the same one whenever its
arguments are the same. A service lists its stages by importing them in its `stages.py`. Editors
and mypy follow those imports. Topmast only reads them, so nothing heavy loads until a stage runs.
"""

import ast
import importlib
import pkgutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Protocol

from topmast_core.record import Record

Stage = Callable[..., Record]


@cache
def stages_of(service: str) -> dict[str, str]:
    """Each stage's "module:function" by its name. Empty if `topmast_SERVICE` is no service."""
    listing = Path(*importlib.import_module(f"topmast_{service}").__path__, "stages.py")
    statements = ast.parse(listing.read_bytes()).body if listing.is_file() else []
    return {
        function.asname or function.name: f"{statement.module}:{function.name}"
        for statement in statements
        if isinstance(statement, ast.ImportFrom)
        for function in statement.names
    }


def find_stage(name: str) -> Stage:
    """The function behind a name such as "detector.detect"."""
    service, stage = name.split(".")
    return pkgutil.resolve_name(stages_of(service)[stage])


class Listener(Protocol):
    """Whoever runs a stage hears from it through this."""

    def progress(self, fraction: float) -> None: ...

    def notice(self, message: str) -> None: ...


_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
# On a server, the name of the token that the running stage works for. What a stage keeps outside
# its result is kept apart by it, or one user could tell what another has submitted.
owner: ContextVar[str] = ContextVar("owner", default="")


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report_progress(fraction: float) -> None:
    """Say how much of the running stage is done, from 0 to 1."""
    if listener := _listener.get():
        listener.progress(fraction)


def give_notice(message: str) -> None:
    """Tell the user something in one sentence. It is also kept in `result.json`."""
    if listener := _listener.get():
        listener.notice(message)
