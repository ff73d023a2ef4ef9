"""Showing a job as it runs: bars on a terminal, plain lines in a log. Both go to stderr."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

from topmast.text import printable
from topmast_orchestrator.events import Event, Observer


def _log(event: Event) -> None:
    if event.kind == "finished":
        sys.stderr.write(f"{event.task}: done in {event.seconds:.1f} s\n")
    elif event.kind == "notice":
        sys.stderr.write(f"{printable(event.message)}\n")


class _Bars:
    """One bar for each stage, however many tasks it has."""

    def __init__(self, progress: Progress) -> None:
        self.progress, self.lock = progress, threading.Lock()
        self.bars: dict[str, TaskID] = {}
        self.fractions: dict[str, dict[str, float]] = {}

    def __call__(self, event: Event) -> None:
        if event.kind == "notice":
            message = printable(event.message)
            self.progress.console.print(message, markup=False, highlight=False, emoji=False)
            return
        with self.lock:
            if event.stage not in self.bars:
                title = event.stage.partition(".")[2].replace("_", " ")
                self.bars[event.stage] = self.progress.add_task(title, total=1)
            tasks = self.fractions.setdefault(event.stage, {})
            tasks[event.task] = 1 if event.kind == "finished" else event.fraction
            self.progress.update(
                self.bars[event.stage], completed=sum(tasks.values()), total=len(tasks)
            )


@contextmanager
def showing_progress() -> Iterator[Observer]:
    if not sys.stderr.isatty():
        yield _log
        return
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        yield _Bars(progress)
