"""Triton, from the nvidia-pytriton wheel in an environment of its own, serving both networks."""

import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import Self

from pydantic import DirectoryPath, Field, model_validator

from topmast_api.channel import is_loopback
from topmast_core.errors import InputError, TopmastError
from topmast_core.execution.threads import limit_threads
from topmast_detector.networks import weights_folder
from topmast_detector.triton_client import TOKEN_KEY
from topmast_detector.triton_repository import write_repository
from topmast_runtime.config import Listening, from_environment

_PROTOCOLS = (
    "metadata,inference,shared-memory,model-config,model-repository,statistics,trace,logging"
)
_ASK_PATHS = """import sys, sysconfig
print(sysconfig.get_path("purelib"), sysconfig.get_config_var("LIBDIR"), sep="\\n")
print("%d.%d" % sys.version_info[:2])"""


class TritonConfig(Listening):
    triton_env: DirectoryPath  # a virtual environment with deploy/triton-requirements.txt
    triton_token: str | None = Field(default=None, repr=False, pattern=r"^[\w-]+$")

    @model_validator(mode="after")
    def _has_token(self) -> Self:
        if not (self.triton_token or is_loopback(self.host)):
            raise ValueError("listening beyond loopback needs TOPMAST_TRITON_TOKEN")
        return self


def _arguments(config: TritonConfig) -> list[str]:
    arguments = [
        "--allow-http=false", f"--grpc-address={config.host}", f"--grpc-port={config.port}",
        # Triton's metrics can have neither TLS nor a token.
        "--metrics-address=127.0.0.1", f"--metrics-port={config.metrics_port}",
        "--allow-gpu-metrics=false", "--disable-auto-complete-config",
    ]  # fmt: skip
    if config.tls_cert:
        arguments += ["--grpc-use-ssl=true", f"--grpc-server-cert={config.tls_cert}"]
        arguments += [f"--grpc-server-key={config.tls_key}"]
    if config.triton_token:
        arguments += [f"--grpc-restricted-protocol={_PROTOCOLS}:{TOKEN_KEY}={config.triton_token}"]
    return arguments


def serve_triton() -> None:
    config = from_environment(TritonConfig)
    limit_threads(config.threads)
    programs = config.triton_env.absolute() / "bin"
    try:
        answer = subprocess.check_output([programs / "python", "-c", _ASK_PATHS], text=True)
    except OSError as error:
        raise InputError(f"{config.triton_env} is not a virtual environment.") from error
    packages, libraries, version = map(Path, answer.splitlines())
    home = packages / "pytriton" / "tritonserver"
    if not home.is_dir():
        raise InputError(f"{config.triton_env} lacks nvidia-pytriton; see docs/facility.md.")
    search = {
        "PATH": [programs],
        "LD_LIBRARY_PATH": [packages / "nvidia_pytriton.libs", libraries],
    }
    environment = os.environ | {
        name: os.pathsep.join(map(str, filter(None, [*folders, os.environ.get(name)])))
        for name, folders in search.items()
    }
    with tempfile.TemporaryDirectory(prefix="topmast-triton-") as scratch:
        repository, backend = Path(scratch, "models"), Path(scratch, "backends", "python")
        write_repository(repository, weights_folder())
        # The backend needs the stub for this Python beside it, and the wheel may be read-only.
        shutil.copytree(home / "backends" / "python", backend)
        shutil.copy(home / "python_backend_stubs" / version / "triton_python_backend_stub", backend)
        command = [
            str(home / "bin" / "tritonserver"), f"--model-repository={repository}",
            f"--backend-directory={backend.parent}", *_arguments(config),
        ]  # fmt: skip
        with subprocess.Popen(command, env=environment) as server:
            for number in (signal.SIGTERM, signal.SIGINT):
                signal.signal(number, lambda *_: server.terminate())
    if server.returncode:
        raise TopmastError(f"Triton ended with status {server.returncode}.")
