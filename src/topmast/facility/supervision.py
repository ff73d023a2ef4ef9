"""Keeping a local stack up until it is told to stop."""

import shlex
import signal
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from topmast.facility.administration import with_bus
from topmast.facility.stack import Stack
from topmast_core.errors import TopmastError
from topmast_runtime.bus import Bus
from topmast_runtime.disk import is_full

ROUND_SECONDS = 2
NATS_CHANCES = 3  # to answer, before it is taken for hung


def supervise(folder: Path, port: int, workers: int) -> None:
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt), Stack(folder).add_all(port, workers) as stack:
        print(
            f"Topmast is serving at {stack.address()}, with logs in {stack.folder / 'logs'}.",
            *(f"  {name:14}{stack.address(name)}" for name in stack.members),
            "To use it:",
            f"  export TOPMAST_TOKEN=$(cat {shlex.quote(str(stack.folder / 'token'))})",
            f"  topmast build MAP FASTA -o DIR --server {stack.address()}",
            sep="\n",
            flush=True,
        )
        with suppress(KeyboardInterrupt):
            last = ""
            while True:
                time.sleep(ROUND_SECONDS)
                news = ""
                for news in mend(stack):
                    if news != last:
                        _say(news)
                last = news
        _say("Finishing the running tasks; interrupt again to stop at once.")


def _say(news: str) -> None:
    with suppress(OSError):  # the output may go to the disk that is full
        print(news, flush=True)


def mend(stack: Stack) -> Iterator[str]:
    """One round of restarting what has died or hangs, with what the operator should hear."""
    if is_full(stack.folder):  # a server that started now would only hang again
        yield f"The disk of {stack.folder} is full. Jobs wait, and go on once there is room."
        return
    if "nats" not in stack.dead() and not any(_nats_works(stack) for _ in range(NATS_CHANCES)):
        yield "NATS hangs, as it does once its disk has been full."
        stack.stop(["nats"], signal.SIGKILL)
    for name in stack.dead():
        yield f"The {name} died, and is being restarted."
        try:
            stack.start(name)
        except (TopmastError, OSError) as error:  # the next round tries again
            yield str(error)


def _nats_works(stack: Stack) -> bool:
    with suppress(TopmastError):
        return not with_bus(Bus.trouble, stack.config())
    return False
