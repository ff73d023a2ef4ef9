"""One stack to a data folder, however the last one ended."""

import fcntl
import signal
import time
from contextlib import suppress
from pathlib import Path
from typing import IO

import psutil

from topmast_core.errors import InputError

GRACE_SECONDS = 5  # for leftovers to stop in good order, before they are killed
GIVE_UP_SECONDS = 30


class FolderLock:
    """Two locks: the supervisor's own, and one that its members inherit, and so may outlive it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._supervisor = (self._folder / "lock").open("a")
        self.members = (self._folder / "members.lock").open("a")
        try:
            if not _take(self._supervisor):
                raise InputError(f"Another stack is running in {folder}.")
            self._stop_leftovers()
        except BaseException:
            self.release()
            raise

    def release(self) -> None:
        self.members.close()
        self._supervisor.close()

    def _stop_leftovers(self) -> None:
        began = time.monotonic()
        asked: set[psutil.Process] = set()
        while (leftovers := self._leftovers()) or not _take(self.members):
            waited = time.monotonic() - began
            if waited > GIVE_UP_SECONDS:
                raise InputError(
                    f"Processes of an earlier stack still use {self._folder}, perhaps on another"
                    " machine or as another user; stop them first."
                )
            for process in leftovers if waited > GRACE_SECONDS else leftovers - asked:
                with suppress(psutil.Error):
                    process.send_signal(signal.SIGKILL if process in asked else signal.SIGTERM)
            asked |= leftovers
            time.sleep(0.2)

    def _leftovers(self) -> set[psutil.Process]:
        return set(filter(self._is_member, psutil.process_iter()))

    def _is_member(self, process: psutil.Process) -> bool:
        with suppress(psutil.Error):
            match process.cmdline():
                case [program, *_] if Path(program).name in ("nats-server", "minio"):
                    return self._has_open(process)
                case [_, "-m", "topmast", "serve", service] if not service.startswith("-"):
                    return self._has_open(process)
        return False

    def _has_open(self, process: psutil.Process) -> bool:
        """The members' lock or, since those of 0.1.0 hold none, a log as its output."""
        return any(
            file.path == self.members.name
            or (file.fd == 1 and Path(file.path).parent == self._folder / "logs")
            for file in process.open_files()
        )


def _take(lock: IO[str]) -> bool:
    with suppress(BlockingIOError):
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False
