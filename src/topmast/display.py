"""Showing a job as it runs: bars on a terminal, plain lines in a log. Both go to stderr."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

from topmast.activities import SECOND_ROUND, activity
from topmast.text import printable
from topmast_orchestrator.events import Event, Observer


class _Lines:
    """Each notice, and each activity once in a round, however many tasks it has."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.tasks: set[str] = set()
        self.said: set[str] = set()

    def __call__(self, event: Event) -> None:
        with self.lock:
            if event.kind == "notice":
                self.notice(event)
            else:
                self.advance(event)

    def notice(self, event: Event) -> None:
        # One that starts with its task's name is about the task, and is the same for its fellows.
        news = event.message.removeprefix(f"{event.task}: ")
        if news == event.message:
            self.write(printable(news))
        else:
            self.write_once(printable(f"{activity(event.stage)}: {news}"))

    def advance(self, event: Event) -> None:
        if event.task not in self.tasks:
            self.tasks.add(event.task)
            if (words := activity(event.stage)) == SECOND_ROUND:
                self.said.clear()
            self.write_once(printable(words))

    def write_once(self, line: str) -> None:
        if line not in self.said:
            self.said.add(line)
            self.write(line)

    def write(self, line: str) -> None:
        sys.stderr.write(f"{line}\n")


class _Bars(_Lines):
    """One bar for each activity, under the notices."""

    def __init__(self, progress: Progress) -> None:
        super().__init__()
        self.progress = progress
        self.bars: dict[str, TaskID] = {}
        self.fractions: dict[str, dict[str, float]] = {}

    def advance(self, event: Event) -> None:
        if (words := activity(event.stage)) not in self.bars:
            self.bars[words] = self.progress.add_task(printable(words), total=1)
        tasks = self.fractions.setdefault(words, {})
        tasks[event.task] = 1 if event.kind == "finished" else event.fraction
        self.progress.update(self.bars[words], completed=sum(tasks.values()), total=len(tasks))

    def write(self, line: str) -> None:
        self.progress.console.print(line, markup=False, highlight=False, emoji=False)


@contextmanager
def showing_progress() -> Iterator[Observer]:
    if not sys.stderr.isatty():
        yield _Lines()
        return
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        yield _Bars(progress)
