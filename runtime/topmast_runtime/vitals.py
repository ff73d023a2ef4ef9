"""Whether NATS and MinIO can take work, and if not, why."""

import asyncio
import logging
from dataclasses import dataclass

from topmast_runtime.bus import Bus
from topmast_runtime.disk import DISK_FULL
from topmast_runtime.object_store import ObjectStore

CHECK_SECONDS = 5

log = logging.getLogger(__name__)


@dataclass
class Vitals:
    bus: Bus
    store: ObjectStore
    trouble: str = ""  # at the last check

    async def check(self) -> None:
        of_store, of_bus = await asyncio.gather(self.store.trouble(), self.bus.trouble())
        trouble = of_store or of_bus
        if trouble != self.trouble:
            log.warning(trouble or "NATS and MinIO take work again.")
        self.trouble = trouble

    async def keep_checking(self) -> None:
        while True:
            await asyncio.sleep(CHECK_SECONDS)
            await self.check()

    async def disk_is_full(self) -> bool:
        """Asked when a call has failed, since NATS cannot say so itself."""
        return await self.store.trouble() == DISK_FULL
