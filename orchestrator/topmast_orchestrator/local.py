"""Drives a job to its end in this process."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass, field
from functools import partial

from topmast_core.execution.threads import on_a_core, thread_count
from topmast_core.files.source_file import OutputFiles, SourceFile
from topmast_core.record import Record
from topmast_core.settings import Settings
from topmast_core.stage import find_stage, listening
from topmast_orchestrator.checkpoints import Checkpoints
from topmast_orchestrator.events import Event, Observer
from topmast_orchestrator.machine import InputInfo, Job, Outcome, Task, advance
from topmast_orchestrator.protocols import PROTOCOLS


@dataclass
class _Relay:
    task: Task
    observe: Observer
    notices: list[str] = field(default_factory=list)

    def progress(self, fraction: float) -> None:
        self.observe(Event("progress", self.task.name, self.task.stage, fraction=fraction))

    def notice(self, message: str) -> None:
        self.notices.append(message)
        self.observe(Event("notice", self.task.name, self.task.stage, message=message))


def _perform(
    task: Task, records: Mapping[str, Record], observe: Observer
) -> tuple[Record, Outcome]:
    observe(Event("started", task.name, task.stage))
    started = time.perf_counter()
    arguments = [
        records[item] if isinstance(item, str) else [records[name] for name in item]
        for item in task.inputs
    ]
    with listening(relay := _Relay(task, observe)):
        result = find_stage(task.stage)(*arguments, **task.options)
    seconds = time.perf_counter() - started
    observe(Event("finished", task.name, task.stage, seconds=seconds))
    return result, Outcome(
        stage=task.stage, seconds=seconds, facts=result.facts(), notices=tuple(relay.notices)
    )


def _resume_or_perform(
    task: Task, records: Mapping[str, Record], observe: Observer, checkpoints: Checkpoints | None
) -> tuple[Record, Outcome]:
    if checkpoints and (stored := checkpoints.load(task)):
        for message in (f"{task.name}: taken from the interrupted run", *stored[1].notices):
            observe(Event("notice", task.name, task.stage, message=message))
        return stored
    result, outcome = _perform(task, records, observe)
    if checkpoints:
        checkpoints.save(task, result, outcome)
    return result, outcome


@contextmanager
def _until_left(observe: Observer) -> Iterator[Observer]:
    """Once a job has failed or been interrupted, its tasks stop when they next report progress."""
    left = threading.Event()

    def observe_or_stop(event: Event) -> None:
        if left.is_set() and event.kind == "progress":
            raise CancelledError
        observe(event)

    try:
        yield observe_or_stop
    finally:
        left.set()


def run_here(
    kind: str,
    files: Mapping[str, SourceFile],
    settings: Settings,
    observe: Observer,
    keep: Callable[[str, Record], None] | None = None,
    checkpoints: Checkpoints | None = None,
) -> OutputFiles:
    """Run a job on this machine. `keep` is shown each task's name and result."""
    inputs = {role: InputInfo(name=file.name, sha256=file.sha256) for role, file in files.items()}
    job = Job(kind=kind, inputs=inputs, settings=settings)
    records: dict[str, Record] = dict(files)
    finished: dict[str, Outcome] = {}
    running: dict[Future[tuple[Record, Outcome]], str] = {}
    with ThreadPoolExecutor(thread_count()) as pool, _until_left(observe) as observe:
        while not (step := advance(PROTOCOLS[kind], job, finished)).result:
            waiting = [task for task in step.ready if task.name not in running.values()]
            for task in waiting[: thread_count() - len(running)]:
                work = partial(_resume_or_perform, task, records, observe, checkpoints)
                running[pool.submit(copy_context().run, on_a_core, work)] = task.name
            if not running:
                raise RuntimeError(f"the {kind} protocol waits for a task that it never planned")
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                name = running.pop(future)
                records[name], finished[name] = future.result()
                if keep:
                    keep(name, records[name])
    result = records[step.result]
    assert isinstance(result, OutputFiles)
    return result
