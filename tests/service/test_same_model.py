"""The real protocol, whatever befalls the services, against the embedded run."""

import asyncio
import json
import os
import re
import signal
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from service.harness import (
    CHEAP,
    CHEAP_OPTIONS,
    kind_of,
    on_bus,
    submit_example,
    times_ended,
    until_event,
)
from support import run_topmast

from topmast_api.v1.events_pb2 import JOB_STATE_RUNNING, JOB_STATE_SUCCEEDED


@pytest.fixture
def topmast(stack, token):
    environment = os.environ | {"TOPMAST_TOKEN": token}
    return lambda *words: run_topmast(*words, "--server", stack.address(), env=environment)


@pytest.fixture
def ends_well(stack, client, model):
    def check(job):
        job = client.wait(job.id)
        assert job.state == JOB_STATE_SUCCEEDED, job.failure
        assert client.fetch(job, "model.cif") == model
        assert times_ended(stack, job) == 1

    return check


def names(folder):
    return sorted(path.relative_to(folder) for path in folder.rglob("*"))


def untimed(text):
    return sorted(re.sub(r"[\d.]+ s$", "", line) for line in text.splitlines())


def test_a_hard_maps_bidding_gives_the_same_model(topmast, example, tmp_path):
    options = "--resolution", "4", "--refiner", "none"
    remote = topmast("build", *example, "-o", tmp_path / "remote", *options)
    run_topmast("build", *example, "-o", tmp_path / "local", *options)
    assert "Settling where chains compete" in remote.stderr
    ours, theirs = ((tmp_path / name / "model.cif").read_bytes() for name in ("remote", "local"))
    assert ours == theirs


def test_the_command_line_gives_the_same_folder_and_progress(topmast, example, embedded, tmp_path):
    folder, local = embedded
    remote = topmast("build", *example, "-o", tmp_path / "built", *CHEAP_OPTIONS)
    assert remote.returncode == 0, remote.stderr
    assert untimed(remote.stderr) == untimed(local.stderr)

    (job,) = json.loads(topmast("jobs", "list", "--json").stdout)
    assert re.search(rf"{job['id']} +build +succeeded", topmast("jobs", "list").stdout)
    assert topmast("jobs", "fetch", job["id"], "-o", tmp_path / "fetched").returncode == 0
    for copy in tmp_path.iterdir():
        assert names(copy) == names(folder)
        assert (copy / "model.cif").read_bytes() == (folder / "model.cif").read_bytes()
        results = [json.loads((f / "result.json").read_text()) for f in (copy, folder)]
        assert results[0] | {"seconds": None} == results[1] | {"seconds": None}


def test_a_refusal_comes_back_as_it_would_locally(topmast, example, tmp_path):
    (tmp_path / "cut.mrc.gz").write_bytes(example[0].read_bytes()[:5000])
    arguments = ("build", tmp_path / "cut.mrc.gz", example[1], "-o", tmp_path / "out")
    local, remote = run_topmast(*arguments), topmast(*arguments)
    assert remote.returncode == local.returncode == 2
    assert remote.stderr.splitlines()[-1] == local.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    "victims", [("orchestrator", "orchestrator-2"), ("nats",), ("minio",), ("gateway",)], ids=min
)
def test_killing_a_server(stack, client, example, ends_well, victims):
    last = stack.members["assembler"].process
    last.send_signal(signal.SIGSTOP)  # so that the job cannot end first
    try:
        job = submit_example(client, example)
        events = client.watch(job.id)
        seen = [next(events)]
        until_event(client, job, "finished", "load_map")
        assert client.get(job.id).state == JOB_STATE_RUNNING
        stack.stop(victims, signal.SIGKILL)
        stack.start(*victims)
    finally:
        last.send_signal(signal.SIGCONT)
    assert [*seen, *events] == list(client.watch(job.id))
    ends_well(job)


def survive_fuses(stack, client, example, settings, stages):
    """Run a job in which a worker dies once in each of some stages."""
    for stage in stages:
        (stack.folder / "fuses" / stage).touch()
    job = submit_example(client, example, settings)
    with ThreadPoolExecutor(1) as pool:
        ending = pool.submit(client.wait, job.id)
        while wait([ending], timeout=0.2).not_done:
            stack.start(*stack.dead())
    assert ending.result().state == JOB_STATE_SUCCEEDED, ending.result().failure
    assert stages <= {e.stage for e in client.watch(job.id) if kind_of(e) == "retrying"}
    assert times_ended(stack, job) == 1
    return ending.result()


def test_killing_a_worker(stack, client, example, ends_well):
    ends_well(survive_fuses(stack, client, example, CHEAP, {"tracer.walk"}))


@pytest.mark.slow
def test_killing_a_worker_in_every_stage(stack, client, example, tmp_path, weights):
    environment = os.environ | {"TOPMAST_WEIGHTS": weights}
    run_topmast("build", *example, "-o", tmp_path, "--threads", 1, env=environment, check=True)
    stages = set(json.loads((tmp_path / "result.json").read_text())["seconds"]) | {"scorer.publish"}
    job = survive_fuses(stack, client, example, {}, stages)
    assert client.fetch(job, "model.cif") == (tmp_path / "model.cif").read_bytes()


def test_delivering_every_message_twice(stack, client, example, ends_well):
    copies = []

    async def echo_while_building(bus):
        async def echo(message):
            if not message.subject.endswith(".again"):
                copies.append(message.subject.split(".")[2])
                await bus.jetstream.publish(f"{message.subject}.again", message.data)

        await bus.connection.subscribe("topmast.queue.>", cb=echo)
        await bus.connection.flush()
        return await asyncio.to_thread(lambda: client.wait(submit_example(client, example).id))

    job = on_bus(stack, echo_while_building)
    ends_well(job)
    assert len(copies) >= 2 * job.tasks_finished  # each task, and its report
    assert {"orchestrator", "detector", "scorer"} <= set(copies)
