"""Which networks' weights a job uses. Stages take no paths, so they ask here."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

_of_this_job: ContextVar[Path | None] = ContextVar("weights", default=None)


def chosen_weights() -> Path | None:
    """The job's own folder, or else the one in TOPMAST_WEIGHTS; None means the shipped weights."""
    folder = _of_this_job.get() or os.environ.get("TOPMAST_WEIGHTS")
    return Path(folder) if folder else None


@contextmanager
def using_weights(folder: str | os.PathLike[str] | None) -> Iterator[None]:
    """The choice holds for this thread, and for those that are given a copy of its context."""
    token = _of_this_job.set(Path(folder).resolve() if folder else None)
    try:
        yield
    finally:
        _of_this_job.reset(token)
