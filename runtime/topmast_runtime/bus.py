"""The connection to NATS JetStream."""

import json
import logging
import ssl
from contextlib import suppress
from typing import Any, Self

import nats
from nats.aio.client import Client
from nats.js.api import Header
from nats.js.errors import APIError, NotFoundError

from topmast_core.errors import TopmastError
from topmast_runtime.config import BusConfig

# What NATS raises when it is down or busy, which a later try may not meet.
BUS_ERRORS = (nats.errors.Error, TimeoutError)
_SUBJECT_NOT_EMPTY = (10071, 10164)  # "wrong last sequence", from one server and from a cluster
REQUEST_SECONDS = 5  # as for the client's own JetStream requests
NOT_ANSWERING = "NATS is not answering; if its disk was full, it needs room and then a restart."
HEADER_BYTES = 256  # more than the headers of any message here take

log = logging.getLogger(__name__)


class OversizeError(TopmastError):
    """A message is too large for NATS. The text follows "because"."""


class Bus:
    def __init__(self, connection: Client, replicas: int) -> None:
        self.connection, self.replicas = connection, replicas
        self.jetstream = connection.jetstream()

    @classmethod
    async def connect(cls, config: BusConfig, *, insist: bool = True) -> Self:
        """With `insist`, waits for the server, now and whenever it goes away."""

        async def warn(error: Exception) -> None:
            log.warning("NATS: %s", error or type(error).__name__)

        secure = "tls://" in config.nats_url
        connection = await nats.connect(
            config.nats_url.split(","),
            user=config.nats_user,
            password=config.nats_password,
            tls=ssl.create_default_context(cafile=config.ca) if secure else None,
            allow_reconnect=insist,
            max_reconnect_attempts=-1 if insist else 1,
            reconnect_time_wait=1,
            ping_interval=10,
            error_cb=warn,
        )
        return cls(connection, config.nats_replicas)

    async def trouble(self) -> str:
        """Why JetStream cannot be used, if it cannot.

        A write to a full disk deadlocks it, while the server still answers pings and /healthz.
        """
        try:
            usage = await self.jetstream.account_info()
        except BUS_ERRORS:
            return NOT_ANSWERING
        return "" if usage.streams else "NATS has loaded no streams, as on a full disk; restart it."

    async def ensure_stream(self, name: str, **settings: Any) -> None:
        """A stream that exists is left as its operator has tuned it."""
        try:
            await self.jetstream.stream_info(name)
        except NotFoundError:
            await self.jetstream.add_stream(name=name, num_replicas=self.replicas, **settings)

    async def subjects(self, stream: str, pattern: str) -> set[str]:
        """Those on which a stream holds a message. The client's `stream_info` gets one page."""
        found: list[str] = []
        while True:
            query = json.dumps({"subjects_filter": pattern, "offset": len(found)}).encode()
            reply = await self.connection.request(
                f"$JS.API.STREAM.INFO.{stream}", query, timeout=REQUEST_SECONDS
            )
            page = json.loads(reply.data)
            if "error" in page:
                raise APIError.from_error(page["error"])
            found += page["state"].get("subjects", ())
            if len(found) >= page["total"]:
                return set(found)

    def checked(self, text: str) -> bytes:
        """A payload that the server will take.

        The client's own check leaves out the headers. The server counts them, and hangs up.
        """
        payload, limit = text.encode(), self.connection.max_payload
        if len(payload) + HEADER_BYTES > limit:
            raise OversizeError(f"a message is past NATS's max_payload of {limit} bytes")
        return payload

    async def publish_once(
        self, subject: str, payload: bytes, headers: dict[str, str] | None = None
    ) -> bool:
        """Store a message unless its stream holds one on that subject; say whether it did.

        Unlike de-duplication by message id, this has no time window.
        """
        try:
            headers = (headers or {}) | {Header.EXPECTED_LAST_SUBJECT_SEQUENCE.value: "0"}
            await self.jetstream.publish(subject, payload, headers=headers)
        except APIError as error:
            if error.err_code in _SUBJECT_NOT_EMPTY:
                return False
            raise
        return True

    async def close(self) -> None:
        with suppress(*BUS_ERRORS):
            await self.connection.close()
