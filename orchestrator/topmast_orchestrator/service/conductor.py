"""The orchestrator: it turns the state machine once for each report from a worker.

A job's record is changed first, by compare-and-set, and tasks are queued after. A crash between
the two leaves the report unacknowledged, and its next delivery queues all that is in flight.
"""

import asyncio
import logging
from dataclasses import dataclass
from typing import Any

from topmast_core.encoding import decode
from topmast_core.errors import TopmastError
from topmast_core.files.source_file import OutputFile, OutputFiles
from topmast_orchestrator.machine import Task
from topmast_orchestrator.service.janitor import Janitor
from topmast_orchestrator.service.job_record import DeliveredFile, JobRecord
from topmast_orchestrator.service.ledger import Ledger
from topmast_runtime.catalogue import service_of, services
from topmast_runtime.messages import Failure, Report
from topmast_runtime.object_store import RESULTS, WORK, folder_of
from topmast_runtime.process import Process
from topmast_runtime.transfers import overlapped
from topmast_runtime.work_queue import WorkQueue

REPORTS_AT_ONCE = 4  # so that storing one job's files does not hold up the others

log = logging.getLogger(__name__)


@dataclass
class Conductor:
    ledger: Ledger
    queues: dict[str, WorkQueue]
    accepts: type[Any] = Report

    async def until_ready(self) -> None:
        await self.ledger.store.until_writable()

    async def handle(self, report: Report, attempt: int) -> None:
        ready: list[Task] = []

        async def turn(record: JobRecord) -> JobRecord:
            ready.clear()
            if (record := record.renewed().hear(report)).ended:
                return record
            try:
                step = record.next_step()
                if not (step.result or step.ready):
                    raise RuntimeError("it waits for a task that it never planned")
            except TopmastError as error:
                return record.end("failed", failure=Failure.of(error))
            except Exception as error:  # the protocol is pure, so a retry would meet it again
                log.exception("the protocol failed")
                message = f"The {record.job.kind} protocol failed: {error!r}."
                return record.end("failed", failure=Failure(message=message))
            if step.result:
                files = await asyncio.to_thread(self._deliver, record, step.result)
                return record.end("succeeded", files=files, tasks_planned=step.planned)
            ready.extend(step.ready)
            return record.release(step)

        if not (change := await self.ledger.change(report.owner, report.job, turn)):
            return  # deleted
        before, after = change
        in_doubt = attempt > 1 or report.news == "nudge" or before.edition != after.edition
        queued = {} if in_doubt else before.in_flight
        due = [task for task in ready if task.name in after.in_flight and task.name not in queued]
        await asyncio.gather(
            *(self.queues[service_of(task.stage)].add(after.assignment(task)) for task in due)
        )

    async def give_up(self, report: Report, reason: str) -> None:
        failure = Failure(message=f"Advancing the job {reason}.")
        await self.ledger.end(report.owner, report.job, "failed", failure=failure)

    def _deliver(self, record: JobRecord, task: str) -> tuple[DeliveredFile, ...]:
        """Store each file on its own, where it outlives the job's intermediates."""
        store = self.ledger.store
        work, results = (folder_of(area, record.owner, record.id) for area in (WORK, RESULTS))
        output = decode(store.get(work, record.finished[task].sha256))
        assert isinstance(output, OutputFiles)

        def deliver(file: OutputFile) -> DeliveredFile:
            sha256 = store.put(results, file.content.tobytes())
            return DeliveredFile(name=file.name, size=len(file.content), sha256=sha256)

        return tuple(overlapped(deliver, output.files))


async def open_queues(process: Process) -> dict[str, WorkQueue]:
    return {service: await WorkQueue.open(process.bus, service) for service in services()}


async def set_up_orchestrator(process: Process) -> None:
    ledger = await Ledger.open(process)
    conductor = Conductor(ledger, await open_queues(process))
    for _ in range(REPORTS_AT_ONCE):
        process.loops.append(ledger.reports.work(conductor, process.config, process.stopping))
    process.loops.append(Janitor(ledger, process.config).run(process.stopping))
