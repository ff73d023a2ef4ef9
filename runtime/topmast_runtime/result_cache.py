"""Results that need not be computed again: for a repeated delivery, or a similar job."""

import asyncio
from typing import Self

from topmast_runtime.config import MAX_CACHE_HOURS
from topmast_runtime.digest import digest
from topmast_runtime.messages import Assignment, JobId, Result, Stored
from topmast_runtime.object_store import WORK, MissingObjectError, folder_of
from topmast_runtime.process import Process
from topmast_runtime.table import Table


class Memo(Stored):
    job: JobId  # in whose folder the result lies, for as long as that is kept
    result: Result


class ResultCache:
    def __init__(self, process: Process, memos: Table[Memo]) -> None:
        self._store, self._memos = process.store, memos
        self._across_jobs = process.config.cache_hours > 0

    @classmethod
    async def open(cls, process: Process) -> Self:
        return cls(process, await Table.open(process.bus, "cache", Memo, MAX_CACHE_HOURS * 3600))

    def _key(self, work: Assignment, fingerprint: str) -> str:
        scope = "" if self._across_jobs else work.job
        return f"{work.owner}.{digest(scope, fingerprint, work.call.model_dump())}"

    async def look_up(self, work: Assignment, fingerprint: str) -> Memo | None:
        return await self._memos.get(self._key(work, fingerprint))

    async def recall(self, work: Assignment, memo: Memo) -> Result | None:
        """The earlier result, now copied into this job's folder, unless it has been cleaned up."""
        source, target = (folder_of(WORK, work.owner, job) for job in (memo.job, work.job))
        try:
            await asyncio.to_thread(self._store.copy, memo.result.sha256, source, target)
        except MissingObjectError:
            return None
        return memo.result

    async def remember(self, work: Assignment, fingerprint: str, result: Result) -> None:
        await self._memos.put(self._key(work, fingerprint), Memo(job=work.job, result=result))
