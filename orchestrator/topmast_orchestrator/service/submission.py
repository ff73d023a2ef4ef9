"""From a client's request to a job on the books."""

import asyncio
import logging
from collections.abc import Callable
from functools import partial

from google.protobuf.json_format import MessageToDict
from grpc import StatusCode

from topmast_api.v1.jobs_pb2 import SubmitJobRequest
from topmast_core.errors import InputError
from topmast_core.settings import Settings
from topmast_orchestrator.machine import InputInfo, Job
from topmast_orchestrator.protocols import PROTOCOLS
from topmast_orchestrator.service.job_record import JobRecord, new_id
from topmast_orchestrator.service.ledger import Claim, Ledger
from topmast_runtime.digest import digest
from topmast_runtime.guard import CallError
from topmast_runtime.messages import Reference
from topmast_runtime.object_store import UPLOADS, WORK, folder_of
from topmast_runtime.transfers import overlapped

MAX_REQUEST_BYTES = 64 << 10  # a job's record has to fit in one NATS message

log = logging.getLogger(__name__)


def _checked(owner: str, request: SubmitJobRequest) -> JobRecord:
    if request.ByteSize() > MAX_REQUEST_BYTES:
        raise InputError(f"The request is past the limit of {MAX_REQUEST_BYTES >> 10} KiB.")
    kind = request.kind or "build"
    if kind not in PROTOCOLS:
        raise InputError(f"There is no job kind {kind!r}, only {', '.join(PROTOCOLS)}.")
    inputs = {}
    # A protobuf map has no order; this one puts predicted/2 before predicted/10.
    for role in sorted(request.inputs, key=lambda role: (len(role), role)):
        file = request.inputs[role]
        Reference(sha256=file.sha256, name=file.name)  # raises if either is malformed
        inputs[role] = InputInfo(name=file.name or role, sha256=file.sha256)
    try:
        choices = MessageToDict(request.settings)
    except ValueError as error:
        raise InputError("A setting is not a finite number.") from error
    job = Job(kind=kind, inputs=inputs, settings=Settings.model_validate(choices))
    claim = digest(request.idempotency_key) if request.idempotency_key else None
    record = JobRecord(id=new_id(), owner=owner, job=job, claim=claim)
    record.next_step()  # raises if the inputs do not suit the kind
    return record


async def submit(ledger: Ledger, owner: str, request: SubmitJobRequest, limit: int) -> JobRecord:
    """Every step is safe to repeat, so a retry completes a submission that was cut short."""
    record = _checked(owner, request)
    key, content = f"{owner}.{record.claim}", digest(record.job.model_dump(mode="json"))
    claim = await ledger.claims.get(key) if record.claim else None
    if claim:
        if claim.request != content:
            message = f"The idempotency key belongs to a different request, job {claim.job}."
            raise CallError(StatusCode.ALREADY_EXISTS, message)
        record = record.replace(id=claim.job)
    if not await ledger.get(owner, record.id):
        await _admit(ledger, record, limit)  # first, so that a refusal does not use up the key
        mine = Claim(job=record.id, request=content)
        if record.claim and not claim and not await ledger.claims.create(key, mine):
            await ledger.free_place(owner, record.id)  # a twin of this request got in first
            return await submit(ledger, owner, request, limit)
        await _enter(ledger, record)
    await ledger.nudge(owner, record.id)
    return await ledger.get(owner, record.id) or record


async def _for_each_input(record: JobRecord, action: Callable[[str], None]) -> None:
    checksums = dict.fromkeys(file.sha256 for file in record.job.inputs.values())
    await asyncio.to_thread(overlapped, action, checksums)


async def _admit(ledger: Ledger, record: JobRecord, limit: int) -> None:
    await _for_each_input(record, partial(ledger.store.require, folder_of(UPLOADS, record.owner)))
    if not await ledger.take_place(record.owner, record.id, limit):
        message = f"This token has {limit} unfinished jobs, which is this server's limit."
        raise CallError(StatusCode.RESOURCE_EXHAUSTED, message)


async def _enter(ledger: Ledger, record: JobRecord) -> None:
    owner = record.owner
    source, target = folder_of(UPLOADS, owner), folder_of(WORK, owner, record.id)
    await _for_each_input(record, partial(ledger.store.copy, source=source, target=target))
    await ledger.events.publish(owner, record.id, "submitted")
    if await ledger.records.create(f"{owner}.{record.id}", record):
        log.info("job submitted", extra={"owner": owner, "job": record.id, "kind": record.job.kind})
