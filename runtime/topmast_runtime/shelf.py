"""A stage's inputs and result, between MinIO and the memory of a worker's child process."""

import re
from functools import partial
from pathlib import Path

from topmast_core.encoding import decode, encode
from topmast_core.errors import InputError
from topmast_core.files.source_file import SourceFile
from topmast_core.record import Record
from topmast_runtime.child_protocol import Order
from topmast_runtime.config import Config
from topmast_runtime.messages import Reference
from topmast_runtime.object_store import ObjectStore
from topmast_runtime.transfers import overlapped

SPARE_BYTES = 64 << 20  # of a job's records that stay loaded though the task does not need them
_SUFFIXES = re.compile(r"(\.[A-Za-z0-9]{1,8}){0,2}\Z")  # readers may go by them


class Shelf:
    """Keeps the current job's records at hand, since its next task often needs them again."""

    def __init__(self, config: Config) -> None:
        self._store, self._max_from_client = ObjectStore(config), config.max_decompressed
        self._folder = ""
        self._at_hand: dict[Reference, tuple[Record, int]] = {}  # with the bytes it was stored in

    def inputs(self, order: Order, scratch: Path) -> list[Record | list[Record]]:
        """A stage's arguments. Users' files are written to `scratch`."""
        groups = (item if isinstance(item, list) else [item] for item in order.call.inputs)
        wanted = dict.fromkeys(reference for group in groups for reference in group)
        if order.folder != self._folder:
            self._folder, self._at_hand = order.folder, {}
        elif sum(size for _, size in self._at_hand.values()) >= SPARE_BYTES:
            self._at_hand = {key: kept for key, kept in self._at_hand.items() if key in wanted}

        absent = [reference for reference in wanted if reference not in self._at_hand]
        files: dict[Reference, Record] = {}
        fetched = overlapped(partial(self._fetch, scratch), absent)
        for reference, content in zip(absent, fetched, strict=True):
            if isinstance(content, SourceFile):
                files[reference] = content
            else:
                self._at_hand[reference] = self._decode(content, order.from_client), len(content)
        loaded = files | {reference: record for reference, (record, _) in self._at_hand.items()}
        return [
            [loaded[member] for member in item] if isinstance(item, list) else loaded[item]
            for item in order.call.inputs
        ]

    def store(self, record: Record) -> str:
        """Put a result beside the last inputs, and return its checksum."""
        sha256 = self._store.put(self._folder, content := encode(record))
        self._at_hand[Reference(sha256=sha256)] = record, len(content)
        return sha256

    def _fetch(self, scratch: Path, reference: Reference) -> SourceFile | bytes:
        sha256 = reference.sha256
        if reference.name is None:
            return self._store.get(self._folder, sha256)
        suffixes = _SUFFIXES.search(reference.name)
        path = scratch / (sha256 + (suffixes[0] if suffixes else ""))
        with path.open("wb") as file:
            file.writelines(self._store.chunks(self._folder, sha256))
        return SourceFile(name=reference.name, path=path, sha256=sha256)

    def _decode(self, content: bytes, from_client: bool) -> Record:
        if from_client:
            return decode(content, self._max_from_client)
        try:
            return decode(content)
        except InputError as error:  # written by another release: no fault of the user's input
            raise RuntimeError(error) from error
