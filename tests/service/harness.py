"""What the tests of the services share."""

import asyncio
import json
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
import urllib3
from prometheus_client.parser import text_string_to_metric_families
from support import ROOT

from topmast.facility.stack import Stack
from topmast_api.client import ServiceError
from topmast_api.v1.events_pb2 import EventKind
from topmast_runtime.bus import Bus
from topmast_runtime.object_store import ObjectStore

CHEAP = {"effort": "fast", "refiner": "none"}
CHEAP_OPTIONS = [word for name, value in CHEAP.items() for word in (f"--{name}", value)]
TRITON_ENV = ROOT / ".tools" / "triton"
MAX_QUEUED_JOBS, ATTEMPTS = 4, 3


def need(*programs):
    if missing := [program for program in programs if not shutil.which(program)]:
        pytest.skip(f"{', '.join(missing)} is not installed; .ci/install-tools does that")


def run(*command, stdin=None, check=True, **options):
    done = subprocess.run(
        list(map(str, command)), input=stdin and json.dumps(stdin), capture_output=True, text=True,
        **options,
    )  # fmt: skip
    assert not (check and done.returncode), done.stdout[-3000:] + done.stderr[-3000:]
    return done


def tls_settings(secrets):
    files = {"TLS_CERT": "tls.crt", "TLS_KEY": "tls.key", "CA": "ca.crt"}
    return {f"TOPMAST_{name}": str(secrets / "tls" / file) for name, file in files.items()}


def stack_settings(folder):
    (folder / "fuses").mkdir(exist_ok=True)
    plugins = [str(Path(__file__).parent / "plugins"), os.environ.get("PYTHONPATH")]
    return {
        "PYTHONPATH": os.pathsep.join(filter(None, plugins)),
        "FUSES": str(folder / "fuses"),
        "TOPMAST_THREADS": "1",
        "TOPMAST_ACK_SECONDS": "4",
        "TOPMAST_ATTEMPTS": str(ATTEMPTS),
        "TOPMAST_RETRY_SECONDS": "0.2",
        "TOPMAST_SWEEP_SECONDS": "5",
        "TOPMAST_MAX_QUEUED_JOBS": str(MAX_QUEUED_JOBS),
        "TOPMAST_MAX_UPLOAD": "8MiB",
        "TOPMAST_MAX_DECOMPRESSED": "64MiB",
    }


def toy_stack(folder):
    """Not started yet, and with none of the science."""
    need("nats-server", "minio")
    stack = Stack(folder, stack_settings(folder.parent))
    for service in ("gateway", "orchestrator", "toy"):
        stack.add(service)
    return stack


@contextmanager
def refused(code, cause):
    with pytest.raises(ServiceError) as caught:
        yield
    assert (caught.value.code, cause in str(caught.value)) == (code, True), caught.value


def upload_bytes(client, content, name="file"):
    with tempfile.NamedTemporaryFile() as file:
        file.write(content)
        file.flush()
        return client.upload(file.name, name)


def submit_toy(client, name="script", key=None, **script):
    file = upload_bytes(client, json.dumps(script).encode(), name)
    return client.submit({"script": file}, kind="toy", idempotency_key=key)


def submit_example(client, example, settings=CHEAP):
    return client.submit(dict(zip(["map", "sequences"], example, strict=True)), settings)


def kind_of(event):
    return EventKind.Name(event.kind).removeprefix("EVENT_KIND_").lower()


def until_event(client, job, kind, task=""):
    return next(e for e in client.watch(job.id) if kind_of(e) == kind and e.task.startswith(task))


def eventually(condition, seconds=180):
    """The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (answer := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return answer


def metric(stack, member, name, **labels):
    text = urllib3.request("GET", f"http://127.0.0.1:{stack.members[member].http_port}/metrics")
    return sum(
        sample.value
        for family in text_string_to_metric_families(text.data.decode())
        for sample in family.samples
        if sample.name == name and labels.items() <= sample.labels.items()
    )


def store_of(stack):
    return ObjectStore(stack.config())


def on_bus(stack, action):
    async def act():
        bus = await Bus.connect(stack.config())
        try:
            return await action(bus)
        finally:
            await bus.close()

    return asyncio.run(act())


def times_ended(stack, job):
    """As a pipeline that subscribes to NATS would count them."""
    subject = f"topmast.events.*.{job.id}.ended"
    info = on_bus(stack, lambda bus: bus.jetstream.stream_info("topmast-events", subject))
    return sum(info.state.subjects.values())
