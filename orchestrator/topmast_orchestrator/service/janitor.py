"""Periodic chores. Each is safe to repeat, so every orchestrator does them all."""

import asyncio
import logging
from dataclasses import dataclass
from datetime import timedelta
from itertools import count

from topmast_orchestrator.service.job_record import id_prefix, now
from topmast_orchestrator.service.ledger import Ledger
from topmast_runtime.config import Config
from topmast_runtime.messages import EDITION
from topmast_runtime.object_store import UPLOADS, WORK, folder_of
from topmast_runtime.process import pause

UPLOAD_LIFE = timedelta(days=1)
SWEEPS_PER_CLEANING = 10  # listing the store costs more than looking over the live jobs

log = logging.getLogger(__name__)


@dataclass
class Janitor:
    ledger: Ledger
    config: Config

    async def run(self, stopping: asyncio.Event) -> None:
        for sweep in count():
            chores = [self.revive]
            if sweep % SWEEPS_PER_CLEANING == 0:
                chores += [self.remove_intermediates, self.apply_retention]
            for chore in chores:
                try:
                    await chore()
                except Exception:
                    log.exception("%s failed, and waits for its next turn", chore.__name__)
            await pause(stopping, self.config.sweep_seconds)
            if stopping.is_set():
                return

    async def revive(self) -> None:
        """Make up for messages that were lost, as they are by restoring a backup."""
        quiet_since = now() - timedelta(seconds=self.config.sweep_seconds)
        for record in await self.ledger.placed():
            if record.ended:
                await self.ledger.close(record)
            elif record.edition != EDITION or record.updated < quiet_since:
                await self.ledger.nudge(record.owner, record.id)

    async def remove_intermediates(self) -> None:
        store = self.ledger.store
        await asyncio.to_thread(store.remove, UPLOADS, now() - UPLOAD_LIFE)
        for owner in await asyncio.to_thread(store.subfolders, WORK):
            for job in await asyncio.to_thread(store.subfolders, folder_of(WORK, owner)):
                folder, record = folder_of(WORK, owner, job), await self.ledger.get(owner, job)
                if record is None:  # recent objects may be those of a submission under way
                    await asyncio.to_thread(store.remove, folder, now() - UPLOAD_LIFE)
                elif record.ended and now() - record.ended > timedelta(
                    hours=self.config.cache_hours
                ):
                    await asyncio.to_thread(store.remove, folder)

    async def apply_retention(self) -> None:
        if self.config.retention_days is None:
            return
        cutoff = now() - timedelta(days=self.config.retention_days)
        for key in await self.ledger.records.keys():
            owner, job = key.split(".")
            record = await self.ledger.get(owner, job) if job < id_prefix(cutoff) else None
            if record and record.ended and record.ended < cutoff:
                await self.ledger.delete(record)
