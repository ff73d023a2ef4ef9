"""Jobs' events, on the subjects topmast.events.OWNER.JOB.KIND."""

from collections.abc import AsyncGenerator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Self

from google.protobuf import json_format
from nats.js.api import AckPolicy, ConsumerConfig, DeliverPolicy, Header

from topmast_api.v1.events_pb2 import EVENT_KIND_SUBMITTED, JobEvent
from topmast_runtime.bus import BUS_ERRORS, Bus
from topmast_runtime.digest import digest

STREAM = "topmast-events"
KEPT_DAYS = 30
# Events without this header were stored by 0.1.0, which numbered them by their place in the
# stream. They keep those numbers, since clients hold them to resume from.
COUNTED = "Topmast-Counted-In-Job"


def make_event(kind: str, **fields: Any) -> JobEvent:
    return JobEvent(kind=f"EVENT_KIND_{kind.upper()}", time=datetime.now(UTC), **fields)


def _subject(owner: str, job: str, kind: str = "*") -> str:
    return f"topmast.events.{owner}.{job}.{kind}"


@dataclass
class Cursor:
    """How far a watch has got. Places count all tokens' events, so they stay on the server."""

    after: int  # the client has the events up to this sequence
    place: int = 0  # in the stream, of the last event read
    sequence: int = 0  # in the job, of the same

    def advance(self, place: int, event: JobEvent, counted: bool) -> None:
        if not self.place and event.kind != EVENT_KIND_SUBMITTED:
            self.sequence = self.after  # the first have expired: better to repeat than to skip
        self.place, self.sequence = place, self.sequence + 1 if counted else place


class EventLog:
    def __init__(self, bus: Bus) -> None:
        self._bus = bus

    @classmethod
    async def open(cls, bus: Bus) -> Self:
        await bus.ensure_stream(STREAM, subjects=["topmast.events.>"], max_age=KEPT_DAYS * 86400)
        return cls(bus)

    async def publish(self, owner: str, job: str, kind: str, **fields: Any) -> bool:
        """False if it was a repeat, and was left out."""
        subject = _subject(owner, job, kind)
        event = make_event(kind, job_id=job, **fields)
        payload = self._bus.checked(json_format.MessageToJson(event, indent=None))
        headers = {COUNTED: "1"}
        if kind in ("submitted", "ended"):
            return await self._bus.publish_once(subject, payload, headers)
        if kind == "progress":  # not worth waiting for, or failing over
            with suppress(*BUS_ERRORS):
                await self._bus.connection.publish(subject, payload, headers=headers)
            return True
        headers[Header.MSG_ID.value] = digest(subject, fields["task"], fields.get("message"))
        receipt = await self._bus.jetstream.publish(subject, payload, headers=headers)
        return not receipt.duplicate

    async def read(
        self, owner: str, job: str, cursor: Cursor, idle: float
    ) -> AsyncGenerator[JobEvent]:
        """The events that the client lacks, until none has come for `idle` seconds."""
        inbox = self._bus.connection.new_inbox()
        settings = ConsumerConfig(
            filter_subject=_subject(owner, job), deliver_subject=inbox, ack_policy=AckPolicy.NONE,
            deliver_policy=DeliverPolicy.BY_START_SEQUENCE, opt_start_seq=cursor.place + 1,
            mem_storage=True, num_replicas=1,
        )  # fmt: skip
        subscription, received = await self._bus.connection.subscribe(inbox), 0
        try:
            # NATS removes the consumer once nobody listens to it.
            await self._bus.jetstream.add_consumer(STREAM, settings)
            with suppress(TimeoutError):
                while True:
                    delivery = await subscription.next_msg(idle)
                    received += 1
                    if delivery.metadata.sequence.consumer != received:
                        return  # one was lost in a reconnection; the caller's next read has it
                    event = json_format.Parse(delivery.data, JobEvent(), ignore_unknown_fields=True)
                    counted = COUNTED in (delivery.headers or {})
                    cursor.advance(delivery.metadata.sequence.stream, event, counted)
                    if cursor.sequence > cursor.after:
                        event.sequence = cursor.sequence
                        yield event
        finally:
            await subscription.unsubscribe()

    async def forget(self, owner: str, job: str) -> None:
        await self._bus.jetstream.purge_stream(STREAM, subject=_subject(owner, job))
