"""Keeping a local stack up until it is told to stop."""

import shlex
import signal
import time
from contextlib import suppress
from pathlib import Path

from topmast.facility.stack import Stack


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
            while True:
                time.sleep(1)
                for name in stack.dead():
                    print(f"The {name} died, and is being restarted.", flush=True)
                    stack.start(name)
        print("Finishing the running tasks; interrupt again to stop at once.", flush=True)
