"""An operator's changes to the tokens, which go straight to NATS."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from topmast_core.errors import TopmastError
from topmast_runtime.bus import BUS_ERRORS, Bus
from topmast_runtime.config import BusConfig, from_environment
from topmast_runtime.tokens import Tokens

Answer = TypeVar("Answer")


def with_tokens(
    action: Callable[[Tokens], Awaitable[Answer]], config: BusConfig | None = None
) -> Answer:
    chosen = config or from_environment(BusConfig)

    async def act() -> Answer:
        bus = await Bus.connect(chosen, insist=False)
        try:
            return await action(await Tokens.open(bus))
        finally:
            await bus.close()

    try:
        return asyncio.run(act())
    except (*BUS_ERRORS, OSError) as error:
        raise TopmastError(f"NATS at {chosen.nats_url} cannot be used: {error}.") from error
