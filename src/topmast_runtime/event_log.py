"""Jobs' events, on the subjects topmast.events.OWNER.JOB.KIND."""

from collections.abc import AsyncGenerator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, Self

from google.protobuf import json_format
from nats.js.api import AckPolicy, ConsumerConfig, DeliverPolicy, Header

from topmast_api.v1.events_pb2 import JobEvent
from topmast_runtime.bus import BUS_ERRORS, Bus
from topmast_runtime.messages import digest

STREAM = "topmast-events"
KEPT_DAYS = 30


def make_event(kind: str, **fields: Any) -> JobEvent:
    return JobEvent(kind=f"EVENT_KIND_{kind.upper()}", time=datetime.now(UTC), **fields)


def _subject(owner: str, job: str, kind: str = "*") -> str:
    return f"topmast.events.{owner}.{job}.{kind}"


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
        if kind in ("submitted", "ended"):
            return await self._bus.publish_once(subject, payload)
        if kind == "progress":  # not worth waiting for, or failing over
            with suppress(*BUS_ERRORS):
                await self._bus.connection.publish(subject, payload)
            return True
        identity = digest(subject, fields["task"], fields.get("message"))
        headers = {Header.MSG_ID.value: identity}
        receipt = await self._bus.jetstream.publish(subject, payload, headers=headers)
        return not receipt.duplicate

    async def read(self, owner: str, job: str, after: int, idle: float) -> AsyncGenerator[JobEvent]:
        """The events past sequence `after`, until none has come for `idle` seconds."""
        inbox = self._bus.connection.new_inbox()
        settings = ConsumerConfig(
            filter_subject=_subject(owner, job), deliver_subject=inbox, ack_policy=AckPolicy.NONE,
            deliver_policy=DeliverPolicy.BY_START_SEQUENCE, opt_start_seq=after + 1,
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
                    event = JobEvent(sequence=delivery.metadata.sequence.stream)
                    yield json_format.Parse(delivery.data, event, ignore_unknown_fields=True)
        finally:
            await subscription.unsubscribe()

    async def forget(self, owner: str, job: str) -> None:
        await self._bus.jetstream.purge_stream(STREAM, subject=_subject(owner, job))
