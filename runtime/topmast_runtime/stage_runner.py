"""A worker's hold on its child process."""

import asyncio
import logging
import os
import shutil
import signal
import sys
import tempfile
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncGenerator
from contextlib import suppress
from contextvars import Context

from topmast_runtime.child_protocol import Greeting, Order, Update
from topmast_runtime.config import Config, without_config
from topmast_runtime.messages import Failure
from topmast_runtime.metrics import BUSY, STAGE_SECONDS

log = logging.getLogger(__name__)


class StageFaultError(Exception):
    """A stage went wrong in a way that it did not foresee. The text follows "because"."""


class _Child:
    def __init__(self, process: Process, scratch: str) -> None:
        self.process, self.scratch = process, scratch
        self._logging = asyncio.create_task(self._log_output(), context=Context())

    async def _log_output(self) -> None:
        assert self.process.stderr
        while text := await self.process.stderr.read(1 << 16):
            log.info("the stages printed", extra={"text": text.decode(errors="replace")})

    def send(self, line: str) -> None:
        assert self.process.stdin
        self.process.stdin.write(line.encode() + b"\n")

    async def receive(self) -> bytes:
        assert self.process.stdout
        if (line := await self.process.stdout.readline()).endswith(b"\n"):
            return line
        self.kill()  # what it started would keep its pipes open
        status = await self.process.wait()
        if status == -signal.SIGKILL:
            raise StageFaultError("its process was killed, perhaps for lack of memory")
        cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        raise StageFaultError(f"its process died ({cause})")

    def kill(self) -> None:
        with suppress(ProcessLookupError):  # the whole group, for the programs that stages start
            os.killpg(self.process.pid, signal.SIGKILL)
        shutil.rmtree(self.scratch, ignore_errors=True)


class StageRunner:
    """Runs one stage at a time. Abandoning a run kills the child, and the next starts another."""

    def __init__(self, service: str, config: Config) -> None:
        self._service, self._config = service, config
        self._turn, self._starting = asyncio.Lock(), asyncio.Lock()
        self._warm: tuple[_Child, Greeting] | None = None

    async def greeting(self) -> Greeting:
        return (await self._warm_child())[1]

    async def _warm_child(self) -> tuple[_Child, Greeting]:
        async with self._starting:
            if self._warm and self._warm[0].process.returncode is not None:
                self.kill()
            self._warm = self._warm or await self._start()
            return self._warm

    async def _start(self) -> tuple[_Child, Greeting]:
        scratch = tempfile.mkdtemp(prefix="topmast-")
        process = await asyncio.create_subprocess_exec(
            sys.executable, "-P", "-m", "topmast_runtime.child", self._service, scratch,
            str(sys.getswitchinterval()),  # the command's choice, so stages run as they do locally
            stdin=PIPE, stdout=PIPE, stderr=PIPE, limit=64 << 20, start_new_session=True,
            env=without_config(dict(os.environ)) | {"TMPDIR": scratch},
        )  # fmt: skip
        child = _Child(process, scratch)
        try:
            child.send(self._config.model_dump_json())
            return child, Greeting.model_validate_json(await child.receive())
        except BaseException:
            child.kill()
            raise

    def kill(self) -> None:
        if self._warm:
            self._warm[0].kill()
        self._warm = None

    async def run(self, order: Order) -> AsyncGenerator[Update]:
        """Progress and notices, and then a result, a failure or a missing input."""
        async with self._turn:
            child, _ = await self._warm_child()
            deadline = asyncio.get_running_loop().time() + self._config.task_hours * 3600
            try:
                with BUSY.track_inprogress():
                    child.send(order.model_dump_json())
                    while True:
                        async with asyncio.timeout_at(deadline):
                            update = Update.model_validate_json(await child.receive())
                        if update.progress is None and update.notice is None:
                            break
                        yield update
            except TimeoutError:
                self.kill()
                limit = f"this server's limit of {self._config.task_hours:g} hours"
                update = Update(failure=Failure(message=f"{order.call.stage} ran past {limit}."))
            except BaseException:
                self.kill()
                raise
        if update.fault:
            log.error("the stage raised an error", extra={"traceback": update.traceback})
            raise StageFaultError(update.fault)
        if update.result:
            STAGE_SECONDS.labels(order.call.stage).observe(update.result.seconds)
        yield update
