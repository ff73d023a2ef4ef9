"""An operator's calls, which go straight to NATS."""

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
    async def act(bus: Bus) -> Answer:
        return await action(await Tokens.open(bus))

    return with_bus(act, config or from_environment(BusConfig))


def with_bus(action: Callable[[Bus], Awaitable[Answer]], config: BusConfig) -> Answer:
    async def act() -> Answer:
        bus = await Bus.connect(config, insist=False)
        try:
            return await action(bus)
        finally:
            await bus.close()

    try:
        return asyncio.run(act())
    except (*BUS_ERRORS, OSError) as error:
        raise TopmastError(f"NATS at {config.nats_url} cannot be used: {error}.") from error
