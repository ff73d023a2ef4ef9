"""Every job's record, with the indexes and objects that go with it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Self

from pydantic import Field

from topmast_orchestrator.service.job_record import JobRecord, now
from topmast_runtime.event_log import EventLog
from topmast_runtime.messages import JobId, Report, State, Stored
from topmast_runtime.metrics import JOBS_ENDED
from topmast_runtime.object_store import RESULTS, WORK, ObjectStore, folder_of
from topmast_runtime.process import Process
from topmast_runtime.table import Table
from topmast_runtime.work_queue import ORCHESTRATOR, WorkQueue

SUBMISSION_TIME = timedelta(minutes=10)  # the longest that a place is held without a record

log = logging.getLogger(__name__)


class Places(Stored):
    """An owner's unfinished jobs, and when each was admitted."""

    jobs: dict[JobId, datetime] = Field(default_factory=dict)


class Claim(Stored):
    """What an idempotency key was first used for."""

    job: JobId
    request: str


@dataclass
class Ledger:
    records: Table[JobRecord]  # by OWNER.JOB
    places: Table[Places]  # by OWNER
    claims: Table[Claim]  # by OWNER.CLAIM
    events: EventLog
    reports: WorkQueue
    store: ObjectStore

    @classmethod
    async def open(cls, process: Process) -> Self:
        bus = process.bus
        return cls(
            await Table.open(bus, "jobs", JobRecord),
            await Table.open(bus, "places", Places),
            await Table.open(bus, "claims", Claim),
            await EventLog.open(bus),
            await WorkQueue.open(bus, ORCHESTRATOR),
            process.store,
        )

    async def get(self, owner: str, job: str) -> JobRecord | None:
        return await self.records.get(f"{owner}.{job}")

    async def change(
        self, owner: str, job: str, edit: Callable[[JobRecord], Awaitable[JobRecord]]
    ) -> tuple[JobRecord, JobRecord] | None:
        change = await self.records.change(f"{owner}.{job}", edit)
        if change and change[1].ended:
            await self.close(change[1])
        return change

    async def end(self, owner: str, job: str, state: State, **fields: Any) -> JobRecord | None:
        async def edit(record: JobRecord) -> JobRecord:
            return record.end(state, **fields)

        change = await self.change(owner, job, edit)
        return change[1] if change else None

    async def nudge(self, owner: str, job: str) -> None:
        await self.reports.add(Report(owner=owner, job=job, news="nudge"))

    async def close(self, record: JobRecord) -> None:
        """Announce an ending. The place is freed last, so the janitor sees what a crash left."""
        state = f"JOB_STATE_{record.state.upper()}"
        reason = record.failure and record.failure.message
        if await self.events.publish(record.owner, record.id, "ended", state=state, message=reason):
            JOBS_ENDED.labels(record.state).inc()
            log.info("job %s", record.state, extra={"job": record.id, "reason": reason})
        await self.free_place(record.owner, record.id)

    async def take_place(self, owner: str, job: str, limit: int) -> bool:
        async def edit(places: Places) -> Places:
            full = len(places.jobs) >= limit
            return places if full else Places(jobs=places.jobs | {job: now()})

        while not (change := await self.places.change(owner, edit)):
            await self.places.create(owner, Places())
        return job in change[1].jobs

    async def free_place(self, owner: str, job: str) -> None:
        async def edit(places: Places) -> Places:
            return Places(jobs={other: at for other, at in places.jobs.items() if other != job})

        await self.places.change(owner, edit)

    async def placed(self) -> list[JobRecord]:
        """Every job that holds a place. Frees those of submissions that never got a record."""
        records = []
        for owner in await self.places.keys():
            jobs = (await self.places.get(owner) or Places()).jobs
            found = await asyncio.gather(*(self.get(owner, job) for job in jobs))
            for (job, admitted), record in zip(jobs.items(), found, strict=True):
                if record:
                    records.append(record)
                elif now() - admitted > SUBMISSION_TIME:
                    await self.free_place(owner, job)
        return records

    async def delete(self, record: JobRecord) -> None:
        """The record goes last, so that a deletion that was cut short can be repeated."""
        for area in (WORK, RESULTS):
            await asyncio.to_thread(self.store.remove, folder_of(area, record.owner, record.id))
        await self.events.forget(record.owner, record.id)
        await self.free_place(record.owner, record.id)
        if record.claim:
            await self.claims.delete(f"{record.owner}.{record.claim}")
        await self.records.delete(f"{record.owner}.{record.id}")
        log.info("job deleted", extra={"job": record.id})
