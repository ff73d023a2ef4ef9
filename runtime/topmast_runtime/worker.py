"""A stage service: it works off its queue, and answers direct calls."""

import asyncio
import logging
from collections.abc import Awaitable
from contextlib import aclosing, suppress
from dataclasses import dataclass
from typing import Any

from topmast_api.v1.stages_pb2_grpc import add_StageServiceServicer_to_server
from topmast_core.errors import TopmastError
from topmast_runtime.bus import BUS_ERRORS
from topmast_runtime.catalogue import service_of
from topmast_runtime.child_protocol import Order
from topmast_runtime.event_log import EventLog
from topmast_runtime.messages import Assignment, Failure, JobStatus, Report, Result
from topmast_runtime.metrics import TASKS
from topmast_runtime.object_store import WORK, ObjectStore, folder_of
from topmast_runtime.process import Process
from topmast_runtime.result_cache import Memo, ResultCache
from topmast_runtime.stage_runner import StageFaultError, StageRunner
from topmast_runtime.stage_service import StageService
from topmast_runtime.table import Table
from topmast_runtime.work_queue import ORCHESTRATOR, WorkQueue

CANCEL_POLL_SECONDS = 1  # asking cannot miss a cancellation, as listening for one could

log = logging.getLogger(__name__)


@dataclass
class Worker:
    runner: StageRunner
    store: ObjectStore
    cache: ResultCache
    jobs: Table[JobStatus]
    events: EventLog
    reports: WorkQueue
    accepts: type[Any] = Assignment

    async def until_ready(self) -> None:
        await self.store.until_writable()

    async def handle(self, work: Assignment, attempt: int) -> None:
        fingerprint = (await self.runner.greeting()).fingerprint
        status, memo = await asyncio.gather(
            self._status_if_wanted(work), self.cache.look_up(work, fingerprint)
        )
        if not status:
            return
        # The stage does not wait for its start to be announced, but its later events do.
        begun = asyncio.create_task(self._begin(work, status, attempt))
        working = asyncio.create_task(self._perform(work, fingerprint, memo, begun))
        watching = asyncio.create_task(self._until_unwanted(work))
        outcome = "failed"
        try:
            await asyncio.wait([working, watching], return_when=asyncio.FIRST_COMPLETED)
            outcome = working.result() if working.done() else "abandoned"
        finally:
            working.cancel()
            watching.cancel()
            await asyncio.gather(begun, working, watching, return_exceptions=True)
            TASKS.labels(work.call.stage, outcome).inc()
            log.info("task %s", outcome, extra={"stage": work.call.stage, "attempt": attempt})
        await self.runner.greeting()  # if the child was killed, warm another before taking work

    async def give_up(self, work: Assignment, reason: str) -> None:
        failure = Failure(message=f"The task {work.task} ({work.call.stage}) {reason}.")
        await self._report(work, "ended", failure=failure)

    async def _begin(self, work: Assignment, status: JobStatus, attempt: int) -> None:
        if attempt > 1:
            await self._announce(work, "retrying", message=f"Attempt {attempt} at {work.task}.")
        await asyncio.gather(self._announce(work, "started"), self._check_in(work, status))

    async def _perform(
        self, work: Assignment, fingerprint: str, memo: Memo | None, begun: Awaitable[None]
    ) -> str:
        if memo and (result := await self.cache.recall(work, memo)):
            outcome, seconds = "cached", 0.0
            await begun
            for notice in result.notices:
                await self._announce(work, "notice", message=notice)
        else:
            ending = await self._run(work, begun)
            if isinstance(ending, Failure):
                await self._report(work, "ended", failure=ending)
                return "refused"
            outcome, seconds, result = "finished", ending.seconds, ending
        # Before the report, which may end the job: a watch closes at that event.
        await asyncio.gather(
            self.cache.remember(work, fingerprint, result),
            self._announce(work, "finished", seconds=seconds),
        )
        await self._report(work, "ended", result=result)
        return outcome

    async def _run(self, work: Assignment, begun: Awaitable[None]) -> Result | Failure:
        order = Order(
            owner=work.owner, folder=folder_of(WORK, work.owner, work.job), call=work.call
        )
        async with aclosing(self.runner.run(order)) as updates:
            async for update in updates:
                await begun
                if update.progress is not None:
                    await self._announce(work, "progress", fraction=update.progress)
                elif update.notice is not None:
                    await self._announce(work, "notice", message=update.notice)
        if ending := update.result or update.failure:
            return ending
        raise StageFaultError(update.missing)

    async def _status_if_wanted(self, work: Assignment) -> JobStatus | None:
        """None if the task's job has ended or begun again, or another worker has done the task."""
        status = await self.jobs.get(f"{work.owner}.{work.job}")
        return status if status and status.awaits(work) else None

    async def _check_in(self, work: Assignment, status: JobStatus) -> None:
        """Most tasks need not say that they began, which would double the orchestrator's load."""
        awaited = status.state == "queued" or service_of(work.call.stage) in status.held
        if awaited and not status.in_flight[work.task]:
            await self._report(work, "started")

    async def _until_unwanted(self, work: Assignment) -> None:
        while True:
            await asyncio.sleep(CANCEL_POLL_SECONDS)
            with suppress(*BUS_ERRORS):
                if not (status := await self._status_if_wanted(work)):
                    return
                await self._check_in(work, status)

    async def _announce(self, work: Assignment, kind: str, **fields: Any) -> None:
        await self.events.publish(
            work.owner, work.job, kind, task=work.task, stage=work.call.stage, **fields
        )

    async def _report(self, work: Assignment, news: Any, **fields: Any) -> None:
        about = work.model_dump(include={"owner", "job", "task", "edition"})
        report = Report(**about, news=news, **fields)
        await self.reports.add(report, news)


async def set_up_worker(process: Process) -> None:
    bus, runner = process.bus, StageRunner(process.name, process.config)
    try:
        await runner.greeting()
    except StageFaultError as error:
        raise TopmastError(f"The {process.name} cannot load its stages: {error}.") from error
    worker = Worker(
        runner,
        process.store,
        await ResultCache.open(process),
        await Table.open(bus, "jobs", JobStatus),
        await EventLog.open(bus),
        await WorkQueue.open(bus, ORCHESTRATOR),
    )
    queue = await WorkQueue.open(bus, process.name)
    process.loops.append(queue.work(worker, process.config, process.stopping))
    process.offer("StageService", add_StageServiceServicer_to_server, StageService(runner))
