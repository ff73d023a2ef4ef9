"""JobService: what clients see of the facility."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import aclosing
from functools import partial
from typing import Any

from grpc import StatusCode
from pydantic import TypeAdapter, ValidationError

from topmast_api.v1 import jobs_pb2 as api
from topmast_api.v1.events_pb2 import EVENT_KIND_ENDED
from topmast_api.v1.jobs_pb2_grpc import add_JobServiceServicer_to_server
from topmast_api.v1.objects_pb2 import File
from topmast_core.errors import InputError
from topmast_orchestrator.service.conductor import open_queues
from topmast_orchestrator.service.job_record import JobRecord
from topmast_orchestrator.service.ledger import Ledger
from topmast_orchestrator.service.submission import submit
from topmast_runtime.event_log import Cursor
from topmast_runtime.guard import CallError, authenticate, caller
from topmast_runtime.messages import JobId
from topmast_runtime.metrics import LIVE_JOBS, QUEUE_DEPTH
from topmast_runtime.object_service import stream_object
from topmast_runtime.object_store import RESULTS, folder_of
from topmast_runtime.process import Process
from topmast_runtime.work_queue import ORCHESTRATOR, WorkQueue

PAGE_SIZE, MAX_PAGE_SIZE = 50, 500
RECHECK_SECONDS = 3  # how often a watch looks again at its token, its job and the server
_JOB_ID = TypeAdapter(JobId)


def _checked_id(text: str, what: str = "a job's id") -> str:
    try:
        return _JOB_ID.validate_python(text)
    except ValidationError as error:
        raise InputError(f"{text[:80]!r} is not {what}.") from error


def _as_message(record: JobRecord) -> api.Job:
    return api.Job(
        id=record.id,
        kind=record.job.kind,
        inputs={role: File(**file.model_dump()) for role, file in record.job.inputs.items()},
        settings=record.job.settings.model_dump(mode="json"),
        state=f"JOB_STATE_{record.state.upper()}",
        submit_time=record.submitted,
        end_time=record.ended,
        tasks_finished=record.tasks_finished,
        tasks_planned=record.tasks_planned,
        notices=record.notices,
        failure=record.failure.model_dump() if record.failure else None,
        files=[file.model_dump() for file in record.files],
    )


class JobService:
    def __init__(self, process: Process, ledger: Ledger) -> None:
        self._process, self._ledger = process, ledger

    async def _find(self, job: str) -> JobRecord:
        if record := await self._ledger.get(caller.get(), _checked_id(job)):
            return record
        raise CallError(StatusCode.NOT_FOUND, f"This token has no job {job}.")

    async def SubmitJob(self, request: api.SubmitJobRequest, _: Any) -> api.SubmitJobResponse:
        limit = self._process.config.max_queued_jobs
        record = await submit(self._ledger, caller.get(), request, limit)
        return api.SubmitJobResponse(job=_as_message(record))

    async def GetJob(self, request: api.GetJobRequest, _: Any) -> api.GetJobResponse:
        return api.GetJobResponse(job=_as_message(await self._find(request.id)))

    async def WatchJob(
        self, request: api.WatchJobRequest, context: Any
    ) -> AsyncIterator[api.WatchJobResponse]:
        cursor, clock = Cursor(request.after_sequence), asyncio.get_running_loop().time
        while not self._process.stopping.is_set():
            await authenticate(self._process.tokens, context)
            record, began = await self._find(request.id), clock()
            reading = self._ledger.events.read(record.owner, record.id, cursor, RECHECK_SECONDS)
            async with aclosing(reading) as events:
                async for event in events:
                    yield api.WatchJobResponse(event=event)
                    if event.kind == EVENT_KIND_ENDED:
                        return
                    if clock() > began + RECHECK_SECONDS:
                        break
                else:
                    if record.ended:  # its last event has expired, or the client has had it
                        return
        raise CallError(StatusCode.UNAVAILABLE, "The gateway is stopping; resume the watch.")

    async def ListJobs(self, request: api.ListJobsRequest, _: Any) -> api.ListJobsResponse:
        owner, size = caller.get(), min(request.page_size or PAGE_SIZE, MAX_PAGE_SIZE)
        last = _checked_id(request.page_token, "a page token") if request.page_token else "~"
        ids = [key.split(".")[1] for key in await self._ledger.records.keys(f"{owner}.*")]
        older = [job for job in reversed(ids) if job < last]
        records = await asyncio.gather(*(self._ledger.get(owner, job) for job in older[:size]))
        return api.ListJobsResponse(
            jobs=[_as_message(record) for record in records if record],
            next_page_token=older[size - 1] if len(older) > size else "",
        )

    async def CancelJob(self, request: api.CancelJobRequest, _: Any) -> api.CancelJobResponse:
        record = await self._find(request.id)
        if not record.ended:
            record = await self._ledger.end(record.owner, record.id, "cancelled") or record
        return api.CancelJobResponse(job=_as_message(record))

    async def DeleteJob(self, request: api.DeleteJobRequest, _: Any) -> api.DeleteJobResponse:
        record = await self._find(request.id)
        if not record.ended:
            message = f"Job {record.id} is {record.state}; cancel it first."
            raise CallError(StatusCode.FAILED_PRECONDITION, message)
        await self._ledger.delete(record)
        return api.DeleteJobResponse()

    async def FetchFile(
        self, request: api.FetchFileRequest, _: Any
    ) -> AsyncIterator[api.FetchFileResponse]:
        record = await self._find(request.id)
        if record.state != "succeeded":
            message = f"Job {record.id} has no files: it is {record.state}."
            raise CallError(StatusCode.FAILED_PRECONDITION, message)
        if not (sha256 := {file.name: file.sha256 for file in record.files}.get(request.name)):
            raise CallError(StatusCode.NOT_FOUND, f"Job {record.id} has no file {request.name!r}.")
        folder = folder_of(RESULTS, record.owner, record.id)
        async for chunk in stream_object(self._ledger.store, folder, sha256):
            yield api.FetchFileResponse(chunk=chunk)


async def _measure_backlog(ledger: Ledger, queues: dict[str, WorkQueue]) -> None:
    records = await ledger.placed()
    states = Counter(record.state for record in records)
    for state in ("queued", "running"):
        LIVE_JOBS.labels(state).set(states[state])
    for service, queue in queues.items():
        held = sum(record.held.get(service, 0) for record in records)
        QUEUE_DEPTH.labels(service).set(held + await queue.depth())


async def set_up_gateway(process: Process) -> None:
    ledger = await Ledger.open(process)
    queues = await open_queues(process) | {ORCHESTRATOR: ledger.reports}
    process.before_scrape.append(partial(_measure_backlog, ledger, queues))
    process.offer("JobService", add_JobServiceServicer_to_server, JobService(process, ledger))
