"""The process in which stages run: kept warm between tasks, and killed to stop one."""

import os
import queue
import re
import shutil
import signal
import sys
import tempfile
import threading
import time
import traceback
from pathlib import Path
from typing import Any, TextIO

from topmast_core.encoding import decode, encode
from topmast_core.errors import InputError, TopmastError
from topmast_core.record import Record
from topmast_core.source_file import SourceFile
from topmast_core.stage import find_stage, listening
from topmast_core.threads import limit_threads
from topmast_runtime.catalogue import services
from topmast_runtime.child_protocol import Description, Greeting, Order, Update
from topmast_runtime.config import Config
from topmast_runtime.fingerprint import fingerprint
from topmast_runtime.messages import MAX_TEXT, Failure, Message, Reference, Result
from topmast_runtime.object_store import MissingObjectError, ObjectStore
from topmast_runtime.signatures import checked, describe

PROGRESS_SECONDS = 0.25  # between reports
SPARE_BYTES = 64 << 20  # of a job's records that stay loaded though the task does not need them
_SUFFIXES = re.compile(r"(\.[A-Za-z0-9]{1,8}){0,2}\Z")  # readers may go by them


class Child:
    def __init__(self, config: Config, parent: TextIO) -> None:
        self._config, self._store, self._parent = config, ObjectStore(config), parent
        self._speaking = threading.Lock()
        self._notices: list[str] = []
        self._last_progress = 0.0
        # The current job's records, by object name, with the bytes that each was stored in.
        self._at_hand: dict[str, tuple[Record, int]] = {}

    def tell(self, message: Message) -> None:
        with self._speaking:
            print(message.model_dump_json(), file=self._parent, flush=True)

    def progress(self, fraction: float) -> None:
        if time.monotonic() > self._last_progress + PROGRESS_SECONDS:
            self._last_progress = time.monotonic()
            self.tell(Update(progress=float(fraction)))

    def notice(self, message: str) -> None:
        self._notices.append(message[:MAX_TEXT])
        self.tell(Update(notice=self._notices[-1]))

    def obey(self, order: Order) -> Update:
        try:
            with tempfile.TemporaryDirectory() as scratch:
                return Update(result=self._run(order, Path(scratch)))
        except TopmastError as error:
            return Update(failure=Failure.of(error))
        except MissingObjectError as error:
            return Update(missing=str(error))
        except Exception as error:
            fault = f"of {type(error).__name__}: {error}"[:1000]
            return Update(fault=fault, traceback=traceback.format_exc()[-10_000:])

    def _run(self, order: Order, scratch: Path) -> Result:
        call = order.call
        stage, arguments, options = (
            find_stage(call.stage),
            self._inputs(order, scratch),
            call.options,
        )
        if order.from_client:
            bound = checked(call.stage, arguments, options)
            arguments, options = list(bound.args), bound.kwargs
        self._notices, began = [], time.perf_counter()
        with listening(self):
            record = stage(*arguments, **options)
        seconds = time.perf_counter() - began
        sha256 = self._store.put(order.folder, content := encode(record))
        self._at_hand[order.folder + sha256] = record, len(content)
        return Result(
            stage=call.stage, sha256=sha256, seconds=seconds, facts=record.facts(),
            notices=tuple(self._notices),
        )  # fmt: skip

    def _inputs(self, order: Order, scratch: Path) -> list[Any]:
        groups = [item if isinstance(item, list) else [item] for item in order.call.inputs]
        wanted = {order.folder + reference.sha256 for group in groups for reference in group}
        same_job = {name for name in self._at_hand if name.startswith(order.folder)}
        small = sum(self._at_hand[name][1] for name in same_job) < SPARE_BYTES
        kept = same_job if small else same_job & wanted
        self._at_hand = {name: self._at_hand[name] for name in kept}
        loaded = [[self._load(order, item, scratch) for item in group] for group in groups]
        return [
            records if isinstance(item, list) else records[0]
            for item, records in zip(order.call.inputs, loaded, strict=True)
        ]

    def _load(self, order: Order, reference: Reference, scratch: Path) -> Record:
        sha256 = reference.sha256
        if reference.name is not None:
            suffixes = _SUFFIXES.search(reference.name)
            path = scratch / (sha256 + (suffixes[0] if suffixes else ""))
            with path.open("wb") as file:
                file.writelines(self._store.chunks(order.folder, sha256))
            return SourceFile(name=reference.name, path=path, sha256=sha256)
        if order.folder + sha256 not in self._at_hand:
            limit = {"max_bytes": self._config.max_decompressed} if order.from_client else {}
            try:
                record = decode(content := self._store.get(order.folder, sha256), **limit)
            except InputError as error:
                if order.from_client:
                    raise
                # Written by another release, then: no fault of the user's input.
                raise RuntimeError(error) from error
            self._at_hand[order.folder + sha256] = record, len(content)
        return self._at_hand[order.folder + sha256][0]


def _warm(stage: str) -> Description:
    try:
        return describe(stage)
    except ImportError as error:  # an optional extra; the service's other stages still work
        return Description(name=stage, signature="", description=f"Not available: {error}")


def _listen(source: TextIO, orders: queue.SimpleQueue[str], scratch: str) -> None:
    for line in source:
        orders.put(line)
    # The worker has died, and its task will go to another.
    shutil.rmtree(scratch, ignore_errors=True)
    os.killpg(0, signal.SIGKILL)


def main(service: str, scratch: str) -> None:
    # Stages and the programs that they start must not read or write the conversation.
    source, parent = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    config = Config.model_validate_json(source.readline())
    orders: queue.SimpleQueue[str] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(source, orders, scratch), daemon=True).start()

    limit_threads(config.threads)
    child = Child(config, parent)
    stages = [_warm(stage) for stage in services()[service]]
    child.tell(Greeting(fingerprint=fingerprint(service), stages=stages))
    while True:
        child.tell(child.obey(Order.model_validate_json(orders.get())))


if __name__ == "__main__":
    main(*sys.argv[1:])
