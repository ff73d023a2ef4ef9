"""One JetStream work queue for each service, and how its messages are worked off."""

import asyncio
import logging
import time
from contextlib import suppress
from typing import Any, Protocol, Self

from nats.aio.msg import Msg
from nats.js.api import AckPolicy, ConsumerConfig, RetentionPolicy
from nats.js.errors import NotFoundError
from pydantic import ValidationError

from topmast_runtime.bus import BUS_ERRORS, Bus, OversizeError
from topmast_runtime.config import Config
from topmast_runtime.logs import logging_about
from topmast_runtime.messages import AboutJob

ORCHESTRATOR = "orchestrator"  # the queue of reports
CONSUMER = "workers"
PULL_SECONDS = 1
MEND_SECONDS = 5  # between looks at whether the consumer still fits its stream
LONGEST_BACKOFF_SECONDS = 600

log = logging.getLogger(__name__)


class Handler(Protocol):
    """Any message may come twice, so all of these must be safe to repeat."""

    accepts: type[AboutJob]

    async def until_ready(self) -> None:
        """Returns when an attempt would not be wasted on an outage."""

    async def handle(self, message: Any, attempt: int) -> None:
        """An exception means that another attempt may help."""

    async def give_up(self, message: Any, reason: str) -> None:
        """End the message's job."""


class WorkQueue:
    def __init__(self, bus: Bus, service: str) -> None:
        self._bus = bus
        self._stream, self._subject = f"topmast-queue-{service}", f"topmast.queue.{service}"

    @classmethod
    async def open(cls, bus: Bus, service: str) -> Self:
        queue = cls(bus, service)
        await bus.ensure_stream(
            queue._stream, subjects=[f"{queue._subject}.>"], retention=RetentionPolicy.WORK_QUEUE
        )
        return queue

    async def add(self, message: AboutJob, topic: str = "") -> None:
        """Does nothing if the same task and topic is still on the queue."""
        subject = f"{self._subject}.{message.owner}.{message.job}.{message.identity(topic)}"
        await self._bus.publish_once(subject, self._bus.checked(message.model_dump_json()))

    async def depth(self) -> int:
        """Messages waiting or being worked on."""
        return (await self._bus.jetstream.stream_info(self._stream)).state.messages

    async def work(self, handler: Handler, config: Config, stopping: asyncio.Event) -> None:
        """Handle one message at a time, until `stopping` is set."""
        # Attempts are counted here and not by NATS, which would leave the message stranded.
        settings = ConsumerConfig(
            durable_name=CONSUMER, ack_policy=AckPolicy.EXPLICIT, ack_wait=config.ack_seconds,
            max_deliver=-1, max_ack_pending=-1, max_waiting=4096,
        )  # fmt: skip
        await self._bus.jetstream.add_consumer(self._stream, settings)
        subscription = await self._bus.jetstream.pull_subscribe_bind(CONSUMER, self._stream)
        await _until_ready(handler, stopping)
        next_look = 0.0
        while not stopping.is_set():
            try:
                if time.monotonic() > next_look:
                    next_look = time.monotonic() + MEND_SECONDS
                    await self._mend(settings)
                (delivery,) = await subscription.fetch(1, PULL_SECONDS)
            except TimeoutError:
                continue
            except BUS_ERRORS as error:
                log.warning("no work could be fetched: %r", error)
                await asyncio.sleep(PULL_SECONDS)
                continue
            heartbeat = asyncio.create_task(_keep(delivery, config.ack_seconds / 5))
            try:
                await _settle(delivery, handler, config, stopping)
            except BUS_ERRORS as error:
                log.warning("a message was not settled, and will come again: %r", error)
            except asyncio.CancelledError:
                with suppress(*BUS_ERRORS):
                    await delivery.nak()  # so that another worker need not wait for the timeout
                raise
            finally:
                heartbeat.cancel()

    async def _mend(self, settings: ConsumerConfig) -> None:
        """Replace a consumer that is gone, or would pass over messages. Some then come twice."""
        with suppress(NotFoundError):
            if not (passed_over := await self._passed_over()):
                return
            await asyncio.sleep(PULL_SECONDS)  # an acknowledged message lingers for a moment
            if passed_over != await self._passed_over():
                return
            await self._bus.jetstream.delete_consumer(self._stream, CONSUMER)
        log.warning("the consumer of %s did not fit its stream, and is made anew", self._stream)
        await self._bus.jetstream.add_consumer(self._stream, settings)

    async def _passed_over(self) -> int | None:
        """The consumer's place if that is past the stream's end, or else a message left behind.

        NATS stores the two apart, so a crash, a full disk or a restore can set a stream back.
        """
        consumer = await self._bus.jetstream.consumer_info(self._stream, CONSUMER)
        stream = (await self._bus.jetstream.stream_info(self._stream)).state
        assert consumer.delivered and consumer.ack_floor
        delivered = consumer.delivered.stream_seq
        if delivered > stream.last_seq:
            return delivered
        settled = consumer.ack_floor.stream_seq if consumer.num_ack_pending else delivered
        return stream.first_seq if stream.messages and stream.first_seq <= settled else None


async def _until_ready(handler: Handler, stopping: asyncio.Event) -> None:
    """A disk may stay full for long, and a shutdown does not wait for that."""
    waits = [asyncio.create_task(handler.until_ready()), asyncio.create_task(stopping.wait())]
    try:
        await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for wait in waits:
            wait.cancel()


async def _keep(delivery: Msg, interval: float) -> None:
    while True:
        await asyncio.sleep(interval)
        with suppress(*BUS_ERRORS):
            await delivery.in_progress()


async def _attempt(handler: Handler, message: AboutJob, attempt: int) -> None:
    try:
        await handler.handle(message, attempt)
    except OversizeError as error:  # which another attempt would only repeat
        await handler.give_up(message, f"failed because {error}")


async def _settle(delivery: Msg, handler: Handler, config: Config, stopping: asyncio.Event) -> None:
    try:
        message = handler.accepts.model_validate_json(delivery.data)
    except ValidationError:
        log.exception("an unreadable message was dropped", extra={"subject": delivery.subject})
        await delivery.term()
        return
    attempt, reason = delivery.metadata.num_delivered, "its worker stopped answering"
    with logging_about(owner=message.owner, job=message.job, task=message.task):
        if attempt <= config.attempts:
            try:
                await _attempt(handler, message, attempt)
            except Exception as error:
                log.exception("attempt %d failed", attempt)
                reason = str(error) or type(error).__name__
            else:
                await delivery.ack()
                return
        if attempt < config.attempts:
            await _until_ready(handler, stopping)
            delay = config.retry_seconds * 2 ** (attempt - 1)
            await delivery.nak(min(delay, LONGEST_BACKOFF_SECONDS))
        else:
            await handler.give_up(message, f"failed {config.attempts} times, last because {reason}")
            await delivery.ack()
