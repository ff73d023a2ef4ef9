"""Jobs on a Topmast gateway, with the events, files and errors that a local run would give."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
from grpc import StatusCode

from topmast_api.client import Client, ServiceError
from topmast_api.v1 import events_pb2
from topmast_api.v1.jobs_pb2 import Job
from topmast_core import errors
from topmast_core.errors import InputError, TopmastError
from topmast_core.files.source_file import OutputFile, OutputFiles, SourceFile
from topmast_core.settings import Settings
from topmast_orchestrator.events import Event, Observer
from topmast_runtime.transfers import overlapped

_LOCAL_KINDS: dict[int, Any] = {
    events_pb2.EVENT_KIND_STARTED: "started",
    events_pb2.EVENT_KIND_PROGRESS: "progress",
    events_pb2.EVENT_KIND_NOTICE: "notice",
    events_pb2.EVENT_KIND_RETRYING: "notice",
    events_pb2.EVENT_KIND_FINISHED: "finished",
}


@contextmanager
def connected(server: str) -> Iterator[Client]:
    """A client whose failures are Topmast's own errors."""
    try:
        try:
            client = Client(server)
        except (OSError, ValueError) as error:
            raise InputError(f"{server} or TOPMAST_CA cannot be used: {error}.") from error
        with client:
            yield client
    except ServiceError as error:
        match error.code:
            case StatusCode.INVALID_ARGUMENT | StatusCode.RESOURCE_EXHAUSTED:
                raise InputError(str(error)) from error
            case StatusCode.UNAUTHENTICATED:
                raise TopmastError(f"{error} Set TOPMAST_TOKEN to one for {server}.") from error
            case StatusCode.UNAVAILABLE:
                raise TopmastError(f"{server} is unavailable: {error}") from error
        raise TopmastError(str(error)) from error


def state_of(job: Job) -> str:
    return events_pb2.JobState.Name(job.state).removeprefix("JOB_STATE_").lower()


def follow(client: Client, job_id: str, observe: Observer) -> Job:
    """Show a job's events until it ends, and raise what it raised."""
    for event in client.watch(job_id):
        if kind := _LOCAL_KINDS.get(event.kind):
            observe(
                Event(kind, event.task, event.stage, event.fraction, event.seconds, event.message)
            )
    job = client.get(job_id)
    if job.state == events_pb2.JOB_STATE_FAILED:
        error = getattr(errors, job.failure.error, TopmastError)(job.failure.message)
        error.exit_status = job.failure.exit_status
        raise error
    if job.state != events_pb2.JOB_STATE_SUCCEEDED:
        raise TopmastError(f"Job {job.id} was {state_of(job)}.")
    return job


def fetch_files(client: Client, job: Job) -> OutputFiles:
    def fetch(name: str) -> OutputFile:
        return OutputFile(name=name, content=np.frombuffer(client.fetch(job, name), np.uint8))

    return OutputFiles(files=tuple(overlapped(fetch, [file.name for file in job.files])))


def run_remotely(
    server: str, kind: str, files: Mapping[str, SourceFile], settings: Settings, observe: Observer
) -> OutputFiles:
    with connected(server) as client:
        uploads = overlapped(lambda file: client.upload(file.path, file.name), files.values())
        inputs = dict(zip(files, uploads, strict=True))
        # Defaults are left out, so that a newer client can use an older server.
        job = client.submit(inputs, settings.model_dump(mode="json", exclude_defaults=True), kind)
        try:
            return fetch_files(client, follow(client, job.id, observe))
        except KeyboardInterrupt:
            client.cancel(job.id)
            raise
        except ServiceError as error:
            hint = f"Once it can, `topmast jobs fetch {job.id}` gets the result."
            if error.code == StatusCode.UNAVAILABLE:
                raise ServiceError(error.code, f"{error} {hint}") from error
            raise
