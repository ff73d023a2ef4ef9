"""The state machine that every driver turns.

A job's state is the outcomes of its finished tasks, and `advance` is a pure function of that
state. A protocol is ordinary code that names tasks and wires their results together; it is
replayed from its start on every call, and stops where it asks for facts that are not in yet.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar, cast

from pydantic import BaseModel, ConfigDict, JsonValue

from topmast_core.files.source_file import SourceFile
from topmast_core.record import Facts
from topmast_core.settings import Settings
from topmast_orchestrator.references import HasFacts, Ref, StageCaller

Value = TypeVar("Value")


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class InputInfo(_Frozen):
    name: str  # as the user knows it
    sha256: str


class Job(_Frozen):
    kind: str  # a key of `protocols.PROTOCOLS`
    inputs: dict[str, InputInfo]  # by role: "map", "sequences", "predicted/0", ...
    settings: Settings


class Task(_Frozen):
    name: str  # unique in its job; other tasks refer to the result by it
    stage: str  # "service.stage"
    inputs: tuple[str | tuple[str, ...], ...]  # names of job inputs or tasks, by position
    options: dict[str, JsonValue]

    @property
    def needs(self) -> list[str]:
        return [
            name for item in self.inputs for name in ((item,) if isinstance(item, str) else item)
        ]


class Outcome(_Frozen):
    stage: str
    seconds: float
    facts: Facts
    notices: tuple[str, ...] = ()


class _NotYetKnownError(Exception):
    pass


@dataclass
class Plan(StageCaller):
    """What a protocol writes its tasks into."""

    job: Job
    finished: Mapping[str, Outcome]
    tasks: dict[str, Task] = field(default_factory=dict)
    prefix: str = ""  # of its tasks' names

    def branch(self, name: str, **settings: object) -> Self:
        """The same plan, for steps that run again under names and settings of their own."""
        job = self.job.model_copy(
            update={"settings": self.job.settings.model_copy(update=settings)}
        )
        return replace(self, job=job, prefix=f"{self.prefix}{name}/")

    def _add_task(self, name: str, stage: str, inputs: Any, options: Any) -> str:
        name = self.prefix + name
        task = Task.model_validate(
            {"name": name, "stage": stage, "inputs": inputs, "options": options}
        )
        if self.tasks.setdefault(name, task) != task or name in self.job.inputs:
            raise ValueError(f"two different things are called {name}")
        return name

    def given(self, role: str) -> list[Ref[SourceFile]]:
        """The job's files in a role that may have none. Those that are numbered are in order."""
        names = [name for name in self.job.inputs if name.partition("/")[0] == role]
        return [Ref(name) for name in sorted(names, key=lambda name: (len(name), name))]

    def facts(self, result: Ref[HasFacts[Value]]) -> Value:
        """The facts of a task's result. The protocol goes no further until there are some."""
        self.wait_for(result)
        return cast(Value, self.finished[result].facts)

    def side_by_side(
        self, branch: Callable[[str], Value], names: Iterable[str]
    ) -> dict[str, Value]:
        """`branch` for each name. One that waits for facts does not hold the others back."""
        values, waiting = {}, False
        for name in names:
            try:
                values[name] = branch(name)
            except _NotYetKnownError:
                waiting = True
        if waiting:
            raise _NotYetKnownError
        return values

    def wait_for(self, result: Ref[object]) -> None:
        """Go no further until this task has finished."""
        if result not in self.finished:
            raise _NotYetKnownError

    def wait_for_all(self) -> None:
        """Go no further until every task so far has finished."""
        for name in self.tasks:
            self.wait_for(Ref(name))

    def provenance(self) -> dict[str, Any]:
        """Settings, inputs, notices and seconds by stage, once every task so far has finished."""
        self.wait_for_all()
        seconds: dict[str, float] = {}
        for name, task in self.tasks.items():
            seconds[task.stage] = seconds.get(task.stage, 0) + self.finished[name].seconds
        notices = (notice for name in self.tasks for notice in self.finished[name].notices)
        return {
            **self.job.model_dump(mode="json"),
            "notices": list(dict.fromkeys(notices)),
            "seconds": {stage: round(total, 3) for stage, total in seconds.items()},
        }


Protocol = Callable[[Plan], str]  # returns the name of the task that yields `OutputFiles`


@dataclass(frozen=True)
class Step:
    ready: list[Task]  # not finished, and all their inputs are there
    planned: int  # how many tasks are known so far, finished ones included
    result: str | None  # the task that holds the job's files, once it has finished


def advance(protocol: Protocol, job: Job, finished: Mapping[str, Outcome]) -> Step:
    plan = Plan(job, finished)
    try:
        last = protocol(plan)
    except _NotYetKnownError:
        last = None
    there = finished.keys() | job.inputs.keys()
    ready = [t for t in plan.tasks.values() if t.name not in there and there.issuperset(t.needs)]
    return Step(ready, len(plan.tasks), last if last in finished else None)
