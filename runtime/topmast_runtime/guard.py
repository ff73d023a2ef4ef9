"""What surrounds every gRPC call: the token is checked, and errors become status codes."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager
from contextvars import ContextVar
from typing import Any

import grpc
from grpc import StatusCode
from pydantic import ValidationError

from topmast_core.errors import InputError, TopmastError
from topmast_runtime.bus import BUS_ERRORS, NOT_ANSWERING
from topmast_runtime.disk import DISK_FULL, lacked_room
from topmast_runtime.metrics import CALLS
from topmast_runtime.object_store import (
    STORE_ERRORS,
    DamagedObjectError,
    MissingObjectError,
    trouble_behind,
)
from topmast_runtime.tokens import Tokens
from topmast_runtime.vitals import Vitals

MAX_DETAILS = 2000  # bytes; escaping can triple them, and clients refuse headers past 8 KiB
caller: ContextVar[str] = ContextVar("caller")  # the owner of the call's token

log = logging.getLogger(__name__)


class CallError(Exception):
    def __init__(self, code: StatusCode, message: str) -> None:
        super().__init__(message)
        self.code = code


async def authenticate(tokens: Tokens, context: grpc.aio.ServicerContext) -> str:
    scheme, _, token = dict(context.invocation_metadata()).get("authorization", "").partition(" ")
    if scheme.lower() == "bearer" and (owner := await tokens.owner_of(token)):
        return owner
    raise CallError(StatusCode.UNAUTHENTICATED, "The token is missing, wrong or revoked.")


def _status(error: Exception) -> tuple[StatusCode, str]:
    match error:
        case CallError():
            return error.code, str(error)
        case InputError():
            return StatusCode.INVALID_ARGUMENT, str(error)
        case TopmastError():
            return StatusCode.FAILED_PRECONDITION, str(error)
        case ValidationError():
            fault = error.errors()[0]
            where = ".".join(map(str, fault["loc"])) or "A name or checksum is malformed"
            return StatusCode.INVALID_ARGUMENT, f"{where}: {fault['msg']}."
        case MissingObjectError():
            return StatusCode.NOT_FOUND, f"{str(error).capitalize()}; uploads are kept for a day."
    log.error("a call failed", exc_info=error)
    if isinstance(error, DamagedObjectError):
        return StatusCode.DATA_LOSS, f"{str(error).capitalize()}."
    if isinstance(error, BUS_ERRORS):
        return StatusCode.UNAVAILABLE, NOT_ANSWERING
    if isinstance(error, STORE_ERRORS):
        return StatusCode.UNAVAILABLE, trouble_behind(error)
    if lacked_room(error):  # for an upload, which waits in a temporary file
        return StatusCode.UNAVAILABLE, DISK_FULL
    return StatusCode.INTERNAL, f"The server met a {type(error).__name__}; its log has more."


class Guard(grpc.aio.ServerInterceptor):
    """Only health checks go without a token."""

    def __init__(self, tokens: Tokens, vitals: Vitals) -> None:
        self._tokens, self._vitals = tokens, vitals

    @asynccontextmanager
    async def _around(self, method: str, context: grpc.aio.ServicerContext) -> AsyncIterator[None]:
        try:
            caller.set(await authenticate(self._tokens, context))
            yield
        except Exception as error:
            code, details = _status(error)
            if isinstance(error, BUS_ERRORS + STORE_ERRORS) and await self._vitals.disk_is_full():
                details = DISK_FULL
            CALLS.labels(method, code.name).inc()
            await context.abort(
                code, details.encode(errors="replace")[:MAX_DETAILS].decode(errors="ignore")
            )
        CALLS.labels(method, StatusCode.OK.name).inc()

    async def intercept_service(
        self, continuation: Callable[[Any], Awaitable[Any]], details: Any
    ) -> Any:
        handler = await continuation(details)
        if handler is None or details.method.startswith("/grpc.health."):
            return handler
        sides = (handler.request_streaming, handler.response_streaming)
        shape = "_".join("stream" if streaming else "unary" for streaming in sides)
        behaviour = getattr(handler, shape)

        async def answer(request: Any, context: grpc.aio.ServicerContext) -> Any:
            async with self._around(details.method, context):
                if not handler.response_streaming:
                    return await behaviour(request, context)
                async with aclosing(behaviour(request, context)) as replies:
                    async for reply in replies:
                        await context.write(reply)
                return None

        return handler._replace(**{shape: answer})
