"""ObjectService: uploads, held to their limits, and downloads."""

import asyncio
import bz2
import gzip
import tempfile
import zlib
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import IO, Any

from grpc import StatusCode
from pydantic import ByteSize

from topmast_api.v1.objects_pb2 import (
    DownloadRequest,
    DownloadResponse,
    UploadRequest,
    UploadResponse,
)
from topmast_runtime.config import Config
from topmast_runtime.guard import CallError, caller
from topmast_runtime.messages import Reference
from topmast_runtime.object_store import CHUNK_BYTES, UPLOADS, ObjectStore, folder_of

_DECOMPRESSORS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open}  # as the readers have


async def stream_object(store: ObjectStore, folder: str, sha256: str) -> AsyncIterator[bytes]:
    chunks = store.chunks(folder, sha256)
    while chunk := await asyncio.to_thread(next, chunks, b""):
        yield chunk


def _hold_to(limit: ByteSize, size: int, how: str) -> None:
    if size > limit:
        message = f"The file is past this server's limit of {limit.human_readable()}, {how}."
        raise CallError(StatusCode.RESOURCE_EXHAUSTED, message)


def _check_decompressed_size(file: IO[bytes], limit: ByteSize) -> None:
    file.seek(0)
    if decompressor := _DECOMPRESSORS.get(file.read(2)):
        file.seek(0)
        # Damage is for the stage that reads the file to name, as it would in a local run.
        with suppress(OSError, EOFError, zlib.error), decompressor(file) as stream:
            while stream.read(CHUNK_BYTES):
                _hold_to(limit, stream.tell(), "decompressed")


class ObjectService:
    def __init__(self, config: Config, store: ObjectStore) -> None:
        self._config, self._store = config, store

    async def Upload(self, requests: AsyncIterator[UploadRequest], _: Any) -> UploadResponse:
        size = 0
        with tempfile.TemporaryFile() as file:
            async for request in requests:
                size += len(request.chunk)
                _hold_to(self._config.max_upload, max(size, request.size), "as sent")
                await asyncio.to_thread(file.write, request.chunk)
            await asyncio.to_thread(_check_decompressed_size, file, self._config.max_decompressed)
            folder = folder_of(UPLOADS, caller.get())
            sha256 = await asyncio.to_thread(self._store.put_stream, folder, file)
        return UploadResponse(sha256=sha256, size=size)

    async def Download(self, request: DownloadRequest, _: Any) -> AsyncIterator[DownloadResponse]:
        sha256 = Reference(sha256=request.sha256).sha256
        async for chunk in stream_object(self._store, folder_of(UPLOADS, caller.get()), sha256):
            yield DownloadResponse(chunk=chunk)
