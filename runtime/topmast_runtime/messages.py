"""What the services say to each other, as JSON. Arrays are only ever referred to."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    JsonValue,
    StringConstraints,
    ValidationInfo,
    model_validator,
)

from topmast_core import errors
from topmast_core.record import Facts
from topmast_runtime.digest import digest

Sha256 = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
# These two become parts of subjects and of object names, so they are held to a few characters.
Owner = Annotated[str, StringConstraints(pattern=r"^[a-z0-9][a-z0-9-]{0,39}$")]
JobId = Annotated[str, StringConstraints(pattern=r"^[0-9]{8}-[0-9]{9}-[0-9a-f]{8}$")]

State = Literal["queued", "running", "succeeded", "failed", "cancelled"]

MAX_TEXT = 10_000  # characters of a notice or a failure, which may quote a user's file
# Of the protocols' tasks, stages and records. A release that changes those raises it, and
# unfinished jobs then begin again from their inputs.
EDITION = 2


class Message(BaseModel):
    """Unknown fields are ignored, so that a release may add some while an older one runs."""

    model_config = ConfigDict(frozen=True, ser_json_inf_nan="constants")

    def replace(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class Stored(Message):
    """A message that outlives its process."""

    format: Literal[1] = 1


class OfEdition(Stored):
    """A message whose tasks mean something only to one edition."""

    edition: int = EDITION

    @model_validator(mode="after")
    def _first_unless_stated(self, info: ValidationInfo) -> Self:
        unstated = info.mode == "json" and "edition" not in self.model_fields_set
        return self.replace(edition=1) if unstated else self


class Reference(Message):
    """An object: an encoded record or, if it has a name, a user's file."""

    sha256: Sha256
    name: Annotated[str, StringConstraints(max_length=4096)] | None = None


class Call(Message):
    stage: str
    inputs: list[Reference | list[Reference]]
    options: dict[str, JsonValue]


class Result(Message):
    stage: str
    sha256: Sha256
    seconds: float
    facts: Facts
    notices: tuple[str, ...]


class Failure(Message):
    message: str
    error: str = errors.TopmastError.__name__  # a class in `topmast_core.errors`
    exit_status: int = errors.TopmastError.exit_status

    @classmethod
    def of(cls, error: errors.TopmastError) -> Self:
        known = next(kind for kind in type(error).__mro__ if kind.__module__ == errors.__name__)
        return cls(
            message=str(error)[:MAX_TEXT], error=known.__name__, exit_status=error.exit_status
        )


class AboutJob(OfEdition):
    owner: Owner
    job: JobId
    task: str = ""

    def identity(self, topic: str) -> str:
        """The same for the repeats of a message, within its job."""
        return digest(self.edition, self.task, topic)


class Assignment(AboutJob):
    """On a service's queue."""

    call: Call


class Report(AboutJob):
    """On the orchestrator's queue. With no task, it asks for the job to be looked over."""

    news: Literal["nudge", "started", "ended"]
    result: Result | None = None
    failure: Failure | None = None


class JobStatus(OfEdition):
    """The part of a job's record that workers read."""

    state: State = "queued"
    in_flight: dict[str, bool] = {}  # by task: whether a worker has said that it began
    held: dict[str, int] = {}  # by service: ready tasks that are not queued yet

    def awaits(self, message: AboutJob) -> bool:
        """Whether the message is about a task that is in flight."""
        return message.edition == self.edition and message.task in self.in_flight
