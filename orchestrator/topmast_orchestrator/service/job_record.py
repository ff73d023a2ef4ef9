"""A job's state as it is stored, and the pure changes that it goes through."""

import secrets
from collections import Counter
from datetime import UTC, datetime
from typing import Any, Self

from pydantic import Field

from topmast_orchestrator.machine import Job, Outcome, Step, Task, advance
from topmast_orchestrator.protocols import PROTOCOLS
from topmast_runtime.catalogue import service_of
from topmast_runtime.messages import (
    EDITION,
    Assignment,
    Call,
    Failure,
    JobId,
    JobStatus,
    Message,
    Owner,
    Reference,
    Report,
    Result,
    Sha256,
    State,
)


def now() -> datetime:
    return datetime.now(UTC)


def id_prefix(time: datetime) -> str:
    """Ids begin with their time, so they sort by it."""
    return f"{time:%Y%m%d-%H%M%S}{time.microsecond // 1000:03}"


def new_id() -> str:
    return f"{id_prefix(now())}-{secrets.token_hex(4)}"


class DeliveredFile(Message):
    name: str
    size: int
    sha256: Sha256


class JobRecord(JobStatus):
    id: JobId
    owner: Owner
    job: Job
    claim: str | None = None  # stands for its idempotency key
    submitted: datetime = Field(default_factory=now)
    updated: datetime = Field(default_factory=now)
    ended: datetime | None = None

    finished: dict[str, Result] = Field(default_factory=dict)  # emptied when the job ends
    tasks_finished: int = 0
    tasks_planned: int = 0
    notices: tuple[str, ...] = ()
    failure: Failure | None = None
    files: tuple[DeliveredFile, ...] = ()

    def end(self, state: State, **fields: Any) -> Self:
        """The first ending stands."""
        if self.ended:
            return self
        return self.replace(state=state, ended=now(), finished={}, in_flight={}, held={}, **fields)

    def renewed(self) -> Self:
        """Another edition's tasks mean nothing here, so its unfinished job begins again."""
        if self.ended or self.edition == EDITION:
            return self
        return self.replace(
            edition=EDITION, finished={}, in_flight={}, held={}, tasks_finished=0, notices=()
        )

    def hear(self, report: Report) -> Self:
        """A report on a task that is not in flight is a repeat, and changes nothing."""
        if not self.awaits(report):
            return self
        if report.failure:
            return self.end("failed", failure=report.failure)
        record = self.replace(state="running", updated=now())
        if not report.result:
            return record.replace(in_flight=self.in_flight | {report.task: True})
        return record.replace(
            in_flight={
                task: begun for task, begun in self.in_flight.items() if task != report.task
            },
            finished=self.finished | {report.task: report.result},
            tasks_finished=len(self.finished) + 1,
            notices=tuple(dict.fromkeys(self.notices + report.result.notices)),
        )

    def next_step(self) -> Step:
        outcomes = {
            name: Outcome.model_construct(
                stage=result.stage, seconds=result.seconds, facts=result.facts,
                notices=result.notices,
            )
            for name, result in self.finished.items()
        }  # fmt: skip
        return advance(PROTOCOLS[self.job.kind], self.job, outcomes)

    def release(self, step: Step) -> Self:
        """Put ready tasks in flight, but leave at most one waiting on each service's queue.

        The next follows as soon as a worker begins that one. So a sweep spreads over every idle
        worker, while jobs that compete for them take turns.
        """
        ready = {task.name: service_of(task.stage) for task in step.ready}
        in_flight = {name: begun for name, begun in self.in_flight.items() if name in ready}
        waiting = {ready[name] for name, begun in in_flight.items() if not begun}
        for name, service in ready.items():
            if name not in in_flight and service not in waiting:
                in_flight[name] = False
                waiting.add(service)
        held = Counter(service for name, service in ready.items() if name not in in_flight)
        return self.replace(in_flight=in_flight, held=dict(held), tasks_planned=step.planned)

    def assignment(self, task: Task) -> Assignment:
        def refer(name: str) -> Reference:
            if file := self.job.inputs.get(name):
                return Reference(sha256=file.sha256, name=file.name)
            return Reference(sha256=self.finished[name].sha256)

        inputs = [refer(i) if isinstance(i, str) else list(map(refer, i)) for i in task.inputs]
        call = Call(stage=task.stage, inputs=inputs, options=task.options)
        return Assignment(owner=self.owner, job=self.id, task=task.name, call=call)
