"""Objects in MinIO, each named by its SHA-256 within a folder.

    v1/uploads/OWNER/       uploads, and the results of stages that were called on their own
    v1/work/OWNER/JOB/      a job's own copy of its inputs, and its intermediates
    v1/results/OWNER/JOB/   the files that it delivered
    v1/probe                written over and over, to see that there is room

A job reads only its own folder, so cleaning up after one job cannot harm another.
"""

import asyncio
import hashlib
import io
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import BinaryIO
from urllib.parse import urlsplit

import urllib3
from minio import Minio
from minio.commonconfig import CopySource
from minio.deleteobjects import DeleteObject
from minio.error import MinioException, S3Error

from topmast_runtime.config import Config
from topmast_runtime.disk import DISK_FULL, is_full

UPLOADS, WORK, RESULTS = "v1/uploads/", "v1/work/", "v1/results/"
PROBE, PROBE_SECONDS = "v1/probe", 10
CHUNK_BYTES = 1 << 20
PART_BYTES = 32 << 20
STORE_ERRORS = (MinioException, urllib3.exceptions.HTTPError)
# A disk that fills in the middle of a write gives only an InternalError, with the system's words.
_NO_ROOM = re.compile("StorageFull|QuotaExceeded|no space left|quota exceeded")

log = logging.getLogger(__name__)


class MissingObjectError(Exception):
    pass


class DamagedObjectError(Exception):
    pass


class StoreFullError(MinioException):
    pass


def folder_of(area: str, *names: str) -> str:
    return area + "".join(f"{name}/" for name in names)


@contextmanager
def _finding(sha256: str) -> Iterator[None]:
    try:
        yield
    except S3Error as error:
        if error.code == "NoSuchKey":
            raise MissingObjectError(f"there is no object {sha256}") from error
        raise


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except S3Error as error:
        if _NO_ROOM.search(f"{error.code} {error.message}"):
            raise StoreFullError("the object store's disk or quota is full") from error
        raise


def trouble_behind(error: Exception) -> str:
    """One of STORE_ERRORS, as a client is told of it."""
    return DISK_FULL if isinstance(error, StoreFullError) else "MinIO is not answering."


def _client(config: Config, read_seconds: float, retries: int) -> Minio:
    url = urlsplit(config.minio_url)
    connections = urllib3.PoolManager(
        maxsize=32,
        timeout=urllib3.Timeout(connect=5, read=read_seconds),
        ca_certs=config.ca and str(config.ca),
        retries=urllib3.Retry(
            retries, backoff_factor=0.2, status_forcelist=[500, 502, 503, 504],
            raise_on_status=False,  # the last answer's text has the cause
        ),
    )  # fmt: skip
    return Minio(
        url.netloc, config.minio_user, config.minio_password,
        secure=url.scheme == "https", http_client=connections,
    )  # fmt: skip


class ObjectStore:
    """Every method blocks, unless it is a coroutine."""

    def __init__(self, config: Config) -> None:
        self._bucket, self._stack_folder = config.minio_bucket, config.stack_folder
        self._client = _client(config, read_seconds=300, retries=4)
        self._hasty_client = _client(config, read_seconds=PROBE_SECONDS, retries=0)

    async def trouble(self) -> str:
        """Why nothing can be stored, if that is so."""
        if self._stack_folder and is_full(self._stack_folder):
            return DISK_FULL
        try:
            with _writing():
                probe = self._bucket, PROBE, io.BytesIO(), 0
                await asyncio.to_thread(self._hasty_client.put_object, *probe)
        except STORE_ERRORS as error:
            return trouble_behind(error)
        return ""

    async def until_writable(self) -> None:
        while await self.trouble():
            await asyncio.sleep(1)

    async def until_reachable(self) -> None:
        while True:
            try:
                if not await asyncio.to_thread(self._client.bucket_exists, self._bucket):
                    await asyncio.to_thread(self._client.make_bucket, self._bucket)
                return
            except STORE_ERRORS as error:
                log.warning("waiting for MinIO: %s", error)
                await asyncio.sleep(1)

    def put(self, folder: str, content: bytes) -> str:
        return self.put_stream(folder, io.BytesIO(content))

    def put_stream(self, folder: str, stream: BinaryIO) -> str:
        """Store all of a seekable stream, and return its checksum."""
        stream.seek(0)
        sha256 = hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]
        size = stream.seek(0, io.SEEK_END)
        stream.seek(0)
        with _writing():
            name = folder + sha256
            self._client.put_object(self._bucket, name, stream, size, part_size=PART_BYTES)
        return sha256

    def chunks(self, folder: str, sha256: str) -> Iterator[bytes]:
        """An object's content. After the last chunk, raises if it is not what was stored."""
        with _finding(sha256):
            response = self._client.get_object(self._bucket, folder + sha256)
        checksum = hashlib.sha256()
        try:
            for chunk in response.stream(CHUNK_BYTES):
                checksum.update(chunk)
                yield chunk
        finally:
            response.close()
            response.release_conn()
        if checksum.hexdigest() != sha256:
            raise DamagedObjectError(f"the object {sha256} does not match its checksum")

    def get(self, folder: str, sha256: str) -> bytes:
        return b"".join(self.chunks(folder, sha256))

    def require(self, folder: str, sha256: str) -> None:
        with _finding(sha256):
            self._client.stat_object(self._bucket, folder + sha256)

    def copy(self, sha256: str, source: str, target: str) -> None:
        if source == target:  # which S3 would refuse
            self.require(source, sha256)
            return
        with _finding(sha256), _writing():
            origin = CopySource(self._bucket, source + sha256)
            self._client.copy_object(self._bucket, target + sha256, origin)

    def subfolders(self, folder: str) -> list[str]:
        names = (item.object_name or "" for item in self._client.list_objects(self._bucket, folder))
        return [name.removeprefix(folder)[:-1] for name in names if name.endswith("/")]

    def remove(self, folder: str, before: datetime | None = None) -> None:
        """Everything in and below a folder, or only what was written `before` a time."""
        doomed = (
            DeleteObject(item.object_name or "")
            for item in self._client.list_objects(self._bucket, folder, recursive=True)
            if before is None or (item.last_modified or before) < before
        )
        for fault in self._client.remove_objects(self._bucket, doomed):
            raise MinioException(f"{fault.name} could not be removed: {fault.message}")
