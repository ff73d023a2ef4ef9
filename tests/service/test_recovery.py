"""A killed supervisor, a damaged queue, a hung NATS and a full disk."""

import asyncio
import fcntl
import os
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress

import psutil
import pytest
import urllib3
from grpc import StatusCode
from service.harness import (
    eventually,
    kind_of,
    need,
    on_bus,
    refused,
    run,
    store_of,
    submit_toy,
    toy_stack,
    until_event,
    upload_bytes,
)
from support import ROOT, run_topmast

from topmast.facility import folder_lock
from topmast.facility.stack import Stack
from topmast.facility.supervision import mend
from topmast_api.client import Client
from topmast_api.v1.events_pb2 import JOB_STATE_SUCCEEDED
from topmast_core.errors import InputError, TopmastError
from topmast_runtime.messages import Report
from topmast_runtime.object_store import UPLOADS, StoreFullError
from topmast_runtime.work_queue import WorkQueue

SUPERVISOR = """
import pathlib, signal, sys
from service.harness import toy_stack
with toy_stack(pathlib.Path(sys.argv[1])) as stack:
    print(stack.address(), stack.token, flush=True)
    signal.pause()
"""


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def kill(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def test_a_rerun_after_kill_9_replaces_the_stack_and_keeps_its_jobs(tmp_path):
    need("nats-server", "minio")
    folder = tmp_path / "stack"
    command = [sys.executable, "-c", SUPERVISOR, folder]
    with (
        subprocess.Popen(command, cwd=ROOT / "tests", stdout=subprocess.PIPE, text=True) as first,
        ExitStack() as cleanup,
    ):
        cleanup.callback(first.kill)
        address, token = first.stdout.readline().split()
        orphans = psutil.Process(first.pid).children(recursive=True)
        cleanup.callback(kill, orphans)
        with Client(address, token) as client:
            job = submit_toy(client, naps=3, seconds=1)
            until_event(client, job, "started", "nap")
        first.kill()
        first.wait()
        shutil.rmtree(folder / "logs")
        with toy_stack(folder) as second, Client(second.address(), token) as client:
            eventually(lambda: all(map(is_gone, orphans)))
            assert client.wait(job.id).state == JOB_STATE_SUCCEEDED
            assert client.wait(submit_toy(client).id).state == JOB_STATE_SUCCEEDED
            assert second.address("nats") in (folder / "operator.env").read_text()


def test_a_server_left_by_the_last_release_is_stopped_but_no_bystander(tmp_path):
    need("nats-server", "minio")
    (tmp_path / "logs").mkdir()
    nats = ["nats-server", "--addr", "127.0.0.1", "--port", "-1"]
    with ExitStack() as cleanup:

        def start(command, output):
            with output.open("ab") as log:
                process = subprocess.Popen(command, stdout=log, stderr=log)
            cleanup.enter_context(process)
            cleanup.callback(process.kill)
            return process

        leftover = start(nats, tmp_path / "logs" / "nats.log")
        bystanders = [
            start(nats, tmp_path / "another.log"),
            start(["sleep", "600"], tmp_path / "logs" / "serve.log"),
        ]
        folder_lock.FolderLock(tmp_path).release()
        leftover.wait(60)
        assert [process.poll() for process in bystanders] == [None, None]


def test_members_that_cannot_be_stopped_keep_the_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(folder_lock, "GIVE_UP_SECONDS", 0)
    with (tmp_path / "members.lock").open("w") as elsewhere:
        fcntl.flock(elsewhere, fcntl.LOCK_EX)
        with pytest.raises(InputError, match="earlier stack still use"):
            folder_lock.FolderLock(tmp_path)


@pytest.fixture(autouse=True)
def one_chance(monkeypatch):
    monkeypatch.setattr("topmast.facility.supervision.NATS_CHANCES", 1)


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with toy_stack(tmp_path_factory.mktemp("recovery") / "stack") as stack:
        yield stack


def test_a_start_that_is_refused_leaves_the_operators_file(stack, tmp_path):
    exports = (stack.folder / "operator.env").read_text()
    shutil.copy(stack.folder / "operator.env", tmp_path)
    port = stack.members["gateway"].port
    for folder, cause in [(stack.folder, "Another stack"), (tmp_path, "is in use")]:
        assert cause in run_topmast("serve", "--data", folder, "--port", port).stderr
        assert (folder / "operator.env").read_text() == exports


@pytest.mark.parametrize("others", [0, 50], ids=["ahead", "overtaken"])
def test_a_queue_whose_stream_was_set_back_mends_itself(stack, client, others):
    async def add_others(bus):
        queue = WorkQueue(bus, "toy")
        for number in range(others):  # which the worker drops
            await queue.add(Report(owner="other", job=job.id, news="nudge"), str(number))

    def depth():
        return on_bus(stack, lambda bus: WorkQueue(bus, "toy").depth())

    client.wait(submit_toy(client, naps=5).id)
    eventually(lambda: not depth())
    stack.stop(["toy"])
    stack.stop(["nats"])
    (messages,) = stack.folder.glob("nats/**/topmast-queue-toy/msgs")
    shutil.rmtree(messages)
    stack.start("nats")
    job = submit_toy(client)
    eventually(depth)
    on_bus(stack, add_others)
    stack.start("toy")
    assert client.wait(job.id).state == JOB_STATE_SUCCEEDED
    eventually(lambda: not depth())


def readiness(stack, name):
    reply = urllib3.request("GET", f"http://127.0.0.1:{stack.members[name].http_port}/readyz")
    return reply.status, reply.data.decode()


def until_readiness(stack, status, cause=""):
    def shown(name):
        answer = readiness(stack, name)
        return answer[0] == status and cause in answer[1]

    eventually(lambda: all(map(shown, ("gateway", "orchestrator", "toy"))))


def test_a_nats_that_hangs_fails_readiness_and_is_replaced(stack, client):
    assert list(mend(stack)) == []
    stack.members["nats"].process.send_signal(signal.SIGSTOP)
    until_readiness(stack, 503, "NATS is not answering")
    assert "NATS hangs" in " ".join(mend(stack))
    until_readiness(stack, 200)
    assert client.wait(submit_toy(client).id).state == JOB_STATE_SUCCEEDED


@pytest.fixture
def disk(tmp_path):
    need("mount", "nats-server", "minio")
    (disk := tmp_path / "disk").mkdir()
    mounting = run("mount", "-t", "tmpfs", "-o", "size=64m", "topmast-test", disk, check=False)
    if mounting.returncode:
        pytest.skip(f"a small disk cannot be mounted here: {mounting.stderr.strip()}")
    yield disk
    run("umount", "--lazy", disk)


def fill(disk):
    with suppress(OSError), (disk / "filler").open("ab", buffering=0) as filler:
        while True:
            filler.write(bytes(1 << 16))


@contextmanager
def filled(disk):
    fill(disk)
    try:
        yield
    finally:
        (disk / "filler").unlink()


def test_a_full_disk_is_named_and_nothing_is_lost(disk):
    def hangs_nats():
        fill(disk)
        return on_bus(stack, write_and_ask)

    async def write_and_ask(bus):
        await bus.connection.publish("topmast.events.other.job.progress", bytes(100_000))
        return await bus.trouble()

    with (
        toy_stack(disk / "stack") as stack,
        Client(stack.address(), stack.token) as client,
        Client(stack.address(), stack.token, patience=0) as hasty,
    ):
        done = client.wait(submit_toy(client).id)
        live = submit_toy(client, naps=3, seconds=2)
        until_event(client, live, "started", "nap")
        with filled(disk):
            with refused(StatusCode.UNAVAILABLE, "disk is full"):
                upload_bytes(hasty, os.urandom(2 << 20))
            eventually(hangs_nats)
            until_readiness(stack, 503, "disk is full")
            with refused(StatusCode.UNAVAILABLE, "disk is full"):
                hasty.get(done.id)
            assert "is full" in " ".join(mend(stack))
        assert "NATS hangs" in " ".join(mend(stack))
        until_readiness(stack, 200)
        assert client.fetch(done, "naps/all.txt")
        for job in (live, submit_toy(client, naps=2)):
            assert client.wait(job.id).state == JOB_STATE_SUCCEEDED
            assert [kind_of(event) for event in client.watch(job.id)].count("ended") == 1


def test_servers_that_meet_a_full_disk_keep_their_data(disk):
    """As on Kubernetes, where the services cannot see the disk, and NATS is restarted at once."""
    with Stack(disk / "stack") as stack:
        store = store_of(stack)
        asyncio.run(store.until_reachable())
        with filled(disk):
            with pytest.raises(StoreFullError):
                store.put(UPLOADS, os.urandom(2 << 20))
            stack.stop(["nats"], signal.SIGKILL)
            fill(disk)
            stack.start("nats")
            assert stack.issue_token("local", stack.token) == stack.token
        assert asyncio.run(store.trouble()) == ""
    with filled(disk), pytest.raises(TopmastError, match="is full"):
        Stack(disk / "stack")
    assert (disk / "stack" / "token").read_text() == stack.token
