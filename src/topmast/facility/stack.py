"""NATS, MinIO and every service, as processes on this machine's loopback."""

import itertools
import os
import random
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import urllib3

from topmast.facility.administration import with_tokens
from topmast.facility.folder_lock import FolderLock
from topmast_core.errors import InputError, TopmastError
from topmast_core.files.atomic import atomic_path
from topmast_runtime.catalogue import services
from topmast_runtime.config import PREFIX, Config
from topmast_runtime.disk import is_full
from topmast_runtime.tokens import Tokens

LOOPBACK = "127.0.0.1"
OWNER = "local"
START_SECONDS = 300
SERVER_STOP_SECONDS = 30  # a NATS that hangs never stops by itself
_PORTS = itertools.cycle(random.SystemRandom().sample(range(20_000, 30_000), 10_000))
INSTALL = {
    "nats-server": "apt install nats-server, or brew install nats-server",
    "minio": "conda install -c conda-forge minio-server",
}
# Read by nats-server, which takes $NAME from its environment. A password that begins with a
# digit would be read as a number. Unless it is given a limit, NATS takes the room that is free
# at its start for one, and loads no stream that is past it.
NATS_CONFIG = """authorization { user: $TOPMAST_NATS_USER, password: $TOPMAST_NATS_PASSWORD }
jetstream { max_file_store: 1TB }
"""


@dataclass
class Member:
    command: list[str]
    environment: dict[str, str]
    port: int
    http_port: int | None = None
    ready_path: str = "/livez"  # a stack that is short of room must start, for jobs to be deleted
    process: subprocess.Popen[bytes] | None = None

    def is_ready(self) -> bool:
        with suppress(OSError, urllib3.exceptions.HTTPError):
            if self.http_port:
                url = f"http://{LOOPBACK}:{self.http_port}{self.ready_path}"
                return urllib3.request("GET", url, retries=False, timeout=5).status == 200
            socket.create_connection((LOOPBACK, self.port), 5).close()
            return True
        return False


def _write_private(path: Path, text: str) -> None:
    with atomic_path(path) as scratch:
        scratch.touch(0o600)
        scratch.write_text(text)


class Stack:
    """Keeps its data, logs and secrets in `folder`, and carries on from what it finds there."""

    def __init__(self, folder: Path, settings: dict[str, str] | None = None) -> None:
        """`settings` are environment variables for every service."""
        if missing := [program for program in INSTALL if not shutil.which(program)]:
            advice = (f"{program} is not on the PATH ({INSTALL[program]})" for program in missing)
            raise TopmastError("; ".join(advice) + ".")
        self.folder = folder.absolute()
        self.members: dict[str, Member] = {}
        self.token = ""
        try:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            (self.folder / "logs").mkdir(exist_ok=True)
            if is_full(self.folder):
                raise TopmastError(f"The disk of {folder} is full; make room for the stack.")
            self._lock = FolderLock(self.folder)
            self.operator = self._add_servers()
        except OSError as error:
            raise InputError(f"{folder} cannot hold the stack: {error.strerror}.") from error
        local = {"TOPMAST_HOST": LOOPBACK, "TOPMAST_TLS_CERT": "", "TOPMAST_TLS_KEY": ""}
        local["TOPMAST_STACK_FOLDER"] = str(self.folder)
        self.environment = (settings or {}) | local | self.operator

    def _add_servers(self) -> dict[str, str]:
        """Returns how to reach them. Passwords are new at every start, and never arguments."""
        nats_port, minio_port = free_port(), free_port()
        operator = {
            "TOPMAST_NATS_URL": f"nats://{LOOPBACK}:{nats_port}",
            "TOPMAST_NATS_USER": "topmast",
            "TOPMAST_NATS_PASSWORD": "p" + secrets.token_hex(24),
            "TOPMAST_MINIO_URL": f"http://{LOOPBACK}:{minio_port}",
            "TOPMAST_MINIO_USER": "topmast",
            "TOPMAST_MINIO_PASSWORD": secrets.token_hex(20),
        }
        with suppress(FileExistsError), (self.folder / ".gitignore").open("x") as ignored:
            ignored.write("*\n")
        (self.folder / "nats.conf").write_text(NATS_CONFIG)
        nats = [
            "nats-server", "--config", str(self.folder / "nats.conf"), "--jetstream",
            "--store_dir", str(self.folder / "nats"), "--addr", LOOPBACK, "--port", str(nats_port),
        ]  # fmt: skip
        minio = [
            "minio", "server", "--quiet", "--address", f"{LOOPBACK}:{minio_port}",
            "--certs-dir", str(self.folder / "minio-certs"), str(self.folder / "minio"),
        ]  # fmt: skip
        minio_environment = {
            "MINIO_ROOT_USER": operator["TOPMAST_MINIO_USER"],
            "MINIO_ROOT_PASSWORD": operator["TOPMAST_MINIO_PASSWORD"],
            **dict.fromkeys(["MINIO_UPDATE", "MINIO_BROWSER", "MINIO_CALLHOME_ENABLE"], "off"),
        }
        self.members["nats"] = Member(nats, operator, nats_port)
        self.members["minio"] = Member(
            minio, minio_environment, minio_port, minio_port, "/minio/health/cluster"
        )
        return operator

    def add(self, service: str, port: int | None = None, **settings: str) -> str:
        """Plan one more process of a service, and return its name: "tracer", "tracer-2"..."""
        if port and not _is_free(port):
            raise InputError(f"Port {port} is in use; choose another with --port.")
        names = (f"{service}-{n}" if n > 1 else service for n in range(1, len(self.members) + 2))
        name = next(name for name in names if name not in self.members)
        port, http_port = port or free_port(), free_port()
        ports = {"TOPMAST_PORT": str(port), "TOPMAST_METRICS_PORT": str(http_port)}
        self.members[name] = Member(
            [sys.executable, "-m", "topmast", "serve", service],
            self.environment | ports | settings,
            port,
            None if service == "triton" else http_port,
        )
        return name

    def add_all(self, port: int | None = None, workers: int = 1) -> Self:
        self.add("gateway", port)
        self.add("orchestrator")
        for service in services():
            for _ in range(workers):
                self.add(service)
        return self

    def address(self, name: str = "gateway") -> str:
        return f"{LOOPBACK}:{self.members[name].port}"

    def log(self, name: str) -> Path:
        return self.folder / "logs" / f"{name}.log"

    def start(self, *names: str) -> None:
        """Start some members, and wait until they answer."""
        for name in names:
            member = self.members[name]
            with self.log(name).open("ab") as log:
                member.process = subprocess.Popen(
                    member.command, env=os.environ | member.environment, start_new_session=True,
                    stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                    pass_fds=[self._lock.members.fileno()],
                )  # fmt: skip
        deadline = time.monotonic() + START_SECONDS
        for name in names:
            while not self.members[name].is_ready():
                if name in self.dead() or time.monotonic() > deadline:
                    last = self.log(name).read_text(errors="replace").strip().splitlines()[-1:]
                    raise TopmastError(f"The {name} did not start ({self.log(name)}): {last}")
                time.sleep(0.2)

    def dead(self) -> list[str]:
        members = self.members.items()
        return [name for name, m in members if m.process and m.process.poll() is not None]

    def stop(
        self,
        names: Iterable[str],
        how: signal.Signals = signal.SIGTERM,
        within: float | None = None,
    ) -> None:
        processes = [process for name in names if (process := self.members[name].process)]
        for process in processes:
            process.send_signal(how)
        for process in processes:
            with suppress(subprocess.TimeoutExpired):
                process.wait(within)

    def issue_token(self, owner: str, earlier: str = "") -> str:
        """A token for `owner`: the `earlier` one if that is still good, else a new one."""

        async def issue(tokens: Tokens) -> str:
            valid = await tokens.owner_of(earlier) == owner
            return earlier if valid else await tokens.issue(owner, replace=True)

        return with_tokens(issue, self.config())

    def config(self) -> Config:
        """For reaching this stack's NATS and MinIO from the present process."""
        fields = {name.removeprefix(PREFIX).lower(): text for name, text in self.operator.items()}
        return Config.model_validate(fields | {"host": LOOPBACK})

    def __enter__(self) -> Self:
        try:
            self.start("nats", "minio")
            exports = "".join(f"export {name}={text}\n" for name, text in self.operator.items())
            _write_private(self.folder / "operator.env", exports)
            self.start(*list(self.members)[2:])
            file = self.folder / "token"
            self.token = self.issue_token(OWNER, file.read_text() if file.exists() else "")
            _write_private(file, self.token)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        try:
            self.stop(list(self.members)[2:])
            self.stop(["nats", "minio"], within=SERVER_STOP_SECONDS)
        finally:  # a second interrupt does not wait for running tasks
            self.stop(self.members, signal.SIGKILL)
            self._lock.release()


def _is_free(port: int) -> bool:
    with suppress(OSError), socket.create_server((LOOPBACK, port)):
        return True
    return False


def free_port() -> int:
    """From below the range that the system hands to clients, which could take it first."""
    return next(port for port in _PORTS if _is_free(port))
