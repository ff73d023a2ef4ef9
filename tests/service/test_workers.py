import io
import json
import signal

import psutil
import pytest
from service.harness import (
    ATTEMPTS,
    eventually,
    kind_of,
    metric,
    on_bus,
    store_of,
    submit_toy,
    until_event,
)

from topmast.cli import SWITCH_SECONDS
from topmast_api.v1.events_pb2 import JOB_STATE_FAILED, JOB_STATE_RUNNING, JOB_STATE_SUCCEEDED
from topmast_runtime.object_store import (
    RESULTS,
    UPLOADS,
    WORK,
    DamagedObjectError,
    folder_of,
)

TOYS = ("toy", "toy-2")


def busy(stack):
    return sum(metric(stack, toy, "topmast_worker_busy") for toy in TOYS)


def queued(stack):
    return metric(stack, "gateway", "topmast_queue_depth", service="toy")


def retries(client, job):
    return [kind_of(event) for event in client.watch(job.id)].count("retrying")


@pytest.mark.parametrize(
    ("mischief", "failure"),
    [
        ("refuse", ("script is no good.", "InputError", 2)),
        ("nothing", ("Nothing there.", "NothingBuiltError", 1)),
    ],
)
def test_bad_input_is_not_retried(client, mischief, failure):
    job = client.wait(submit_toy(client, mischief=mischief).id)
    assert (job.failure.message, job.failure.error, job.failure.exit_status) == failure
    assert retries(client, job) == 0


@pytest.mark.parametrize(
    ("mischief", "cause"), [("raise", "ZeroDivisionError: a bug"), ("crash", "was killed")]
)
def test_a_task_that_keeps_failing_ends_its_job_with_the_reason(client, mischief, cause):
    job = client.wait(submit_toy(client, mischief=mischief).id)
    assert job.state == JOB_STATE_FAILED
    assert f"(toy.read) failed {ATTEMPTS} times" in job.failure.message
    assert cause in job.failure.message
    assert retries(client, job) == ATTEMPTS - 1


def test_stages_see_no_passwords(client):
    variables = client.wait(submit_toy(client, mischief="environment").id).notices[1]
    assert "TOPMAST_WEIGHTS" in variables
    assert not {"TOPMAST_NATS_PASSWORD", "TOPMAST_MINIO_PASSWORD"} & set(variables.split())


def test_stages_run_in_an_interpreter_tuned_as_the_commands_is(client):
    switch, frozen = client.wait(submit_toy(client, mischief="interpreter").id).notices[1].split()
    assert float(switch) == pytest.approx(SWITCH_SECONDS, abs=1e-6)
    assert int(frozen) > 10_000


def test_a_stage_knows_whom_it_works_for(client, owner):
    assert client.wait(submit_toy(client, mischief="owner").id).notices[1] == owner


def test_a_tasks_events_keep_their_order_however_quick_it_is(client):
    for _ in ("computed", "from the cache"):
        stories = {}
        for event in client.watch(submit_toy(client, naps=20).id):
            if kind_of(event) != "progress":
                stories.setdefault(event.task, []).append(kind_of(event))
        assert stories.pop("") == ["submitted", "ended"]
        assert stories.pop("read") == ["started", "notice", "finished"]
        assert list(stories.values()) == [["started", "finished"]] * 21


def test_a_task_may_outlast_the_acknowledgement_time(client):
    job = client.wait(submit_toy(client, seconds=6).id)
    assert (job.state, retries(client, job)) == (JOB_STATE_SUCCEEDED, 0)


def test_a_sweep_fans_out_and_cancelling_frees_its_workers(stack, client):
    eventually(lambda: not queued(stack))
    job = submit_toy(client, naps=10, seconds=600)
    eventually(lambda: busy(stack) == 2)
    eventually(lambda: queued(stack) == 10)
    children = [psutil.Process(stack.members[toy].process.pid).children()[0] for toy in TOYS]
    client.cancel(job.id)
    eventually(lambda: not any(child.is_running() for child in children))
    assert client.wait(submit_toy(client).id).state == JOB_STATE_SUCCEEDED
    eventually(lambda: not queued(stack))


def test_a_long_job_does_not_starve_a_short_one(client):
    long = submit_toy(client, naps=500, seconds=0.5)
    until_event(client, long, "finished", "nap")
    assert client.wait(submit_toy(client).id).state == JOB_STATE_SUCCEEDED
    assert client.get(long.id).state == JOB_STATE_RUNNING
    assert client.cancel(long.id).tasks_finished < 250


def test_sigterm_lets_the_running_task_finish(stack, client):
    eventually(lambda: not queued(stack))
    job = submit_toy(client, naps=2, seconds=5)
    eventually(lambda: busy(stack) == 2)
    pid = stack.members["toy"].process.pid
    stack.stop(["toy"])
    assert stack.members["toy"].process.returncode == 0
    job = client.wait(job.id)
    assert str(pid).encode() in client.fetch(job, "naps/all.txt").split()
    assert retries(client, job) == 0


def test_a_task_too_long_to_drain_is_handed_over(stack, client):
    stack.stop(TOYS)
    hasty = stack.add("toy", TOPMAST_DRAIN_SECONDS="0")
    stack.start(hasty)
    job = submit_toy(client, seconds=600)
    until_event(client, job, "progress")
    stack.stop([hasty])
    assert stack.members.pop(hasty).process.returncode == 0
    stack.start(*TOYS)
    assert until_event(client, job, "retrying").task == "nap/0"
    client.cancel(job.id)


def test_logs_are_json_and_carry_the_job(stack, client):
    job = client.wait(submit_toy(client).id)
    lines = [line for toy in TOYS for line in stack.log(toy).read_text().splitlines()]
    entries = [json.loads(line) for line in lines]
    assert {"read", "nap/0"} <= {entry["task"] for entry in entries if entry.get("job") == job.id}
    assert job.id in stack.log("gateway").read_text()
    assert sum(metric(stack, toy, "topmast_stage_seconds_count") for toy in TOYS) > 0


def test_tasks_lost_from_a_queue_are_queued_again(stack, client):
    """As after restoring NATS from a backup."""
    for toy in TOYS:
        stack.members[toy].process.send_signal(signal.SIGSTOP)
    try:
        job = submit_toy(client)
        eventually(lambda: queued(stack))
        on_bus(stack, lambda bus: bus.jetstream.purge_stream("topmast-queue-toy"))
    finally:
        stack.stop(TOYS, signal.SIGKILL)
    stack.start(*TOYS)
    assert client.wait(job.id).state == JOB_STATE_SUCCEEDED


def test_cleaning_up_spares_live_jobs_and_results(stack, client, owner):
    def kept(area):
        return set(store_of(stack).subfolders(folder_of(area, owner)))

    def with_janitor(until, **settings):
        name = stack.add("orchestrator", TOPMAST_SWEEP_SECONDS="0.1", **settings)
        stack.start(name)
        try:
            eventually(until)
        finally:
            stack.stop([name])
            del stack.members[name]

    done = client.wait(submit_toy(client).id)
    live = submit_toy(client, seconds=600)
    assert kept(WORK) == {done.id, live.id}
    with_janitor(lambda: kept(WORK) == {live.id}, TOPMAST_CACHE_HOURS="0")
    assert client.fetch(done, "naps/all.txt")
    again = client.wait(submit_toy(client).id)  # what the cache points to is gone
    assert again.state == JOB_STATE_SUCCEEDED
    with_janitor(lambda: len(list(client.jobs())) == 1, TOPMAST_RETENTION_DAYS="0.000001")
    assert (kept(WORK), kept(RESULTS)) == ({live.id}, set())
    client.cancel(live.id)


def test_a_damaged_object_is_noticed(stack, owner):
    store, folder = store_of(stack), folder_of(UPLOADS, owner)
    sha256 = store.put(folder, b"sound")
    store._client.put_object("topmast", folder + sha256, io.BytesIO(b"wrong"), 5)
    with pytest.raises(DamagedObjectError):
        store.get(folder, sha256)
