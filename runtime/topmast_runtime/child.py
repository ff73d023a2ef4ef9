"""The process in which stages run: kept warm between tasks, and killed to stop one."""

import gc
import os
import queue
import shutil
import signal
import sys
import tempfile
import threading
import time
import traceback
from pathlib import Path
from typing import TextIO

from topmast_core.errors import TopmastError
from topmast_core.execution.threads import limit_threads
from topmast_core.stage import find_stage, listening, owner
from topmast_runtime.catalogue import services
from topmast_runtime.child_protocol import Description, Greeting, Order, Update
from topmast_runtime.config import Config
from topmast_runtime.fingerprint import fingerprint
from topmast_runtime.messages import MAX_TEXT, Failure, Message, Result
from topmast_runtime.object_store import MissingObjectError
from topmast_runtime.shelf import Shelf
from topmast_runtime.signatures import checked, describe

PROGRESS_SECONDS = 0.25  # between reports


class Child:
    def __init__(self, config: Config, parent: TextIO) -> None:
        self._shelf, self._parent = Shelf(config), parent
        self._speaking = threading.Lock()
        self._notices: list[str] = []
        self._last_progress = 0.0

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
        stage = find_stage(call.stage)
        arguments, options = self._shelf.inputs(order, scratch), call.options
        if order.from_client:
            bound = checked(call.stage, arguments, options)
            arguments, options = list(bound.args), bound.kwargs
        self._notices, began = [], time.perf_counter()
        owner.set(order.owner)
        with listening(self):
            record = stage(*arguments, **options)
        seconds = time.perf_counter() - began
        return Result(
            stage=call.stage, sha256=self._shelf.store(record), seconds=seconds,
            facts=record.facts(), notices=tuple(self._notices),
        )  # fmt: skip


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


def main(service: str, scratch: str, switch_seconds: str) -> None:
    # Stages and the programs that they start must not read or write the conversation.
    source, parent = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    config = Config.model_validate_json(source.readline())
    orders: queue.SimpleQueue[str] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(source, orders, scratch), daemon=True).start()

    limit_threads(config.threads)
    sys.setswitchinterval(float(switch_seconds))
    child = Child(config, parent)
    stages = [_warm(stage) for stage in services()[service]]
    gc.freeze()  # or collections would sort through all that the stages imported, mid-task
    child.tell(Greeting(fingerprint=fingerprint(service), stages=stages))
    while True:
        child.tell(child.obey(Order.model_validate_json(orders.get())))


if __name__ == "__main__":
    main(*sys.argv[1:])
