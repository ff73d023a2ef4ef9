"""A Python client for the gateway and the stage services. It needs only grpcio and protobuf."""

import hashlib
import os
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar

import grpc

from topmast_api.channel import open_channel
from topmast_api.v1 import (
    jobs_pb2,
    jobs_pb2_grpc,
    objects_pb2,
    objects_pb2_grpc,
    stages_pb2,
    stages_pb2_grpc,
)
from topmast_api.v1.events_pb2 import JobEvent
from topmast_api.v1.jobs_pb2 import Job
from topmast_api.v1.objects_pb2 import File
from topmast_api.v1.stages_pb2 import Argument, Stage, StageResult

CHUNK_BYTES = 1 << 20
RETRY_SECONDS = 0.5

Reply = TypeVar("Reply")
StageArgument = File | StageResult | list[File | StageResult]


class ServiceError(Exception):
    """A call was refused or failed. `code` is its gRPC status."""

    def __init__(self, code: grpc.StatusCode, message: str) -> None:
        super().__init__(message)
        self.code = code


class Client:
    """`token` and `ca`, a certificate file, default to TOPMAST_TOKEN and TOPMAST_CA.

    Once the server has answered, calls wait out an outage of up to `patience` seconds.
    """

    def __init__(
        self,
        address: str,
        token: str | None = None,
        ca: str | Path | None = None,
        patience: float = 600,
    ) -> None:
        ca = ca or os.environ.get("TOPMAST_CA")
        token = (token or os.environ.get("TOPMAST_TOKEN", "")).strip()
        if not (token.isascii() and token.isprintable()):
            raise ServiceError(grpc.StatusCode.UNAUTHENTICATED, "The token is not a Topmast token.")
        self._channel = open_channel(address, Path(ca) if ca else None)
        self._metadata = [("authorization", f"Bearer {token}")]
        self._patience, self._has_answered = patience, False
        self._jobs = jobs_pb2_grpc.JobServiceStub(self._channel)
        self._objects = objects_pb2_grpc.ObjectServiceStub(self._channel)
        self._stages = stages_pb2_grpc.StageServiceStub(self._channel)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._channel.close()

    def upload(self, path: str | Path, name: str | None = None) -> File:
        size = Path(path).stat().st_size

        def requests() -> Iterator[objects_pb2.UploadRequest]:
            yield objects_pb2.UploadRequest(size=size)
            with Path(path).open("rb") as stream:
                while chunk := stream.read(CHUNK_BYTES):
                    yield objects_pb2.UploadRequest(chunk=chunk)

        reply = self._retry(lambda: self._objects.Upload(requests(), metadata=self._metadata))
        return File(name=name or str(path), sha256=reply.sha256)

    def submit(
        self,
        inputs: Mapping[str, str | Path | File],
        settings: Mapping[str, Any] | None = None,
        kind: str = "build",
        idempotency_key: str | None = None,
    ) -> Job:
        """Start a job. `inputs` are by role; those that are paths are uploaded first."""
        request = jobs_pb2.SubmitJobRequest(
            kind=kind,
            inputs={
                role: item if isinstance(item, File) else self.upload(item)
                for role, item in inputs.items()
            },
            settings=dict(settings or {}),
            idempotency_key=idempotency_key or uuid.uuid4().hex,  # so that a retry is safe
        )
        return self._call(self._jobs.SubmitJob, request).job

    def get(self, job_id: str) -> Job:
        return self._call(self._jobs.GetJob, jobs_pb2.GetJobRequest(id=job_id)).job

    def watch(self, job_id: str, after_sequence: int = 0) -> Iterator[JobEvent]:
        """A job's events until its end, resuming by itself where the stream breaks."""
        while True:
            request = jobs_pb2.WatchJobRequest(id=job_id, after_sequence=after_sequence)
            try:
                for reply in self._jobs.WatchJob(request, metadata=self._metadata):
                    self._has_answered, after_sequence = True, reply.event.sequence
                    yield reply.event
                return
            except grpc.RpcError as error:
                self._pause_or_raise(error, time.monotonic())
                self.get(job_id)  # waits for the server, within `patience`

    def wait(self, job_id: str) -> Job:
        """The job, once it has ended."""
        for _ in self.watch(job_id):
            pass
        return self.get(job_id)

    def jobs(self, page_size: int = 0) -> Iterator[Job]:
        """This token's jobs, newest first."""
        request = jobs_pb2.ListJobsRequest(page_size=page_size)
        while True:
            page = self._call(self._jobs.ListJobs, request)
            yield from page.jobs
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def cancel(self, job_id: str) -> Job:
        return self._call(self._jobs.CancelJob, jobs_pb2.CancelJobRequest(id=job_id)).job

    def delete(self, job_id: str) -> None:
        self._call(self._jobs.DeleteJob, jobs_pb2.DeleteJobRequest(id=job_id))

    def fetch(self, job: Job, name: str) -> bytes:
        """One of `job.files`, verified against its checksum."""
        request = jobs_pb2.FetchFileRequest(id=job.id, name=name)
        sha256 = next((file.sha256 for file in job.files if file.name == name), "")
        return self._receive(self._jobs.FetchFile, request, sha256)

    def stages(self) -> list[Stage]:
        """Of the stage service at this address."""
        return list(self._call(self._stages.ListStages, stages_pb2.ListStagesRequest()).stages)

    def run_stage(self, stage: str, /, *arguments: StageArgument, **options: Any) -> StageResult:
        """Run one stage of the service at this address, on uploads and earlier results."""
        request = stages_pb2.RunStageRequest(
            stage=stage, arguments=map(_argument, arguments), options=options
        )
        call = partial(self._stages.RunStage, request, metadata=self._metadata)
        return self._retry(lambda: list(call()))[-1].result

    def download(self, sha256: str) -> bytes:
        """An upload, or a stage's result for `topmast_core.encoding.decode`."""
        request = objects_pb2.DownloadRequest(sha256=sha256)
        return self._receive(self._objects.Download, request, sha256)

    def _call(self, method: Callable[..., Any], request: object) -> Any:
        return self._retry(partial(method, request, metadata=self._metadata))

    def _receive(self, method: Callable[..., Iterable[Any]], request: object, sha256: str) -> bytes:
        call = partial(method, request, metadata=self._metadata)
        content = self._retry(lambda: b"".join(reply.chunk for reply in call()))
        if hashlib.sha256(content).hexdigest() != sha256:
            raise ServiceError(grpc.StatusCode.DATA_LOSS, "A download does not match its checksum.")
        return content

    def _retry(self, call: Callable[[], Reply]) -> Reply:
        began = time.monotonic()
        while True:
            try:
                reply = call()
            except grpc.RpcError as error:
                self._pause_or_raise(error, began)
            else:
                self._has_answered = True
                return reply

    def _pause_or_raise(self, error: grpc.RpcError, began: float) -> None:
        # A server that never answered is more likely a wrong address than an outage.
        patient = self._has_answered and time.monotonic() < began + self._patience
        if error.code() != grpc.StatusCode.UNAVAILABLE or not patient:
            raise ServiceError(error.code(), error.details()) from error
        time.sleep(RETRY_SECONDS)


def _argument(value: StageArgument) -> Argument:
    if isinstance(value, list):
        return Argument(list=stages_pb2.ArgumentList(items=map(_argument, value)))
    return Argument(file=value) if isinstance(value, File) else Argument(record=value.record)
