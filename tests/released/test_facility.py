import hashlib
import json
import os

import pytest
from google.protobuf.json_format import ParseDict
from service.harness import CHEAP, kind_of, need, times_ended
from support import run_topmast

from topmast.facility.stack import Stack
from topmast_api.client import Client
from topmast_api.v1.events_pb2 import JOB_STATE_SUCCEEDED, JobEvent
from topmast_api.v1.jobs_pb2 import Job


@pytest.fixture(scope="module")
def folder(unpack):
    return unpack("facility")


@pytest.fixture(scope="module")
def seen(folder):
    """What the release's own client was told."""
    return json.loads((folder / "seen.json").read_text())


@pytest.fixture(scope="module")
def ended(seen):
    return [ParseDict(job, Job()) for job in seen["ended"]]


@pytest.fixture(scope="module")
def token(folder):
    return (folder / "token").read_text()


@pytest.fixture(scope="module")
def stack(folder, token):
    need("nats-server", "minio")
    with Stack(folder, {"TOPMAST_THREADS": "1"}).add_all() as stack:
        yield stack


@pytest.fixture
def client(stack, token):
    with Client(stack.address(), token) as client:
        yield client


def test_the_token_lists_its_jobs_as_they_were(client, seen, ended):
    jobs = list(client.jobs())
    assert [job.id for job in jobs] == seen["unfinished"] + [job.id for job in ended]
    for job, stored in zip(jobs[-len(ended) :], ended, strict=True):
        for added in set(job.settings) - set(stored.settings):
            del job.settings[added]
        assert job == stored


def test_events_are_as_they_were_and_a_watch_resumes_from_any(client, seen):
    for job, stored in seen["events"].items():
        events = [ParseDict(event, JobEvent()) for event in stored]
        assert list(client.watch(job)) == events
        for count in (1, len(events) - 1):
            assert list(client.watch(job, events[count - 1].sequence)) == events[count:]


def test_every_file_is_fetched(client, ended):
    files = [(job, file) for job in ended for file in job.files]
    assert {"model.cif", "result.json"} <= {file.name for _, file in files}
    for job, file in files:
        assert hashlib.sha256(client.fetch(job, file.name)).hexdigest() == file.sha256


def test_a_build_is_fetched_into_a_folder_with_a_report(stack, token, ended, tmp_path):
    words = "jobs", "fetch", ended[-1].id, "-o", tmp_path, "--server", stack.address()
    run = run_topmast(*words, env=os.environ | {"TOPMAST_TOKEN": token})
    assert run.returncode == 0, run.stderr
    assert (tmp_path / "report.html").is_file()
    assert f"Wrote {sum(path.is_file() for path in tmp_path.rglob('*'))} files" in run.stdout


def test_an_idempotency_key_still_names_its_job(client, ended):
    assert client.submit(ended[-1].inputs, CHEAP, idempotency_key="first").id == ended[-1].id


def test_jobs_that_were_queued_or_running_succeed(stack, client, seen):
    for job in map(client.wait, seen["unfinished"]):
        assert job.state == JOB_STATE_SUCCEEDED, job.failure
        assert job.tasks_finished == job.tasks_planned
        assert json.loads(client.fetch(job, "result.json"))["models"][0]["residues"] > 80
        assert times_ended(stack, job) == 1
        events = list(client.watch(job.id))
        assert (kind_of(events[0]), kind_of(events[-1])) == ("submitted", "ended")
        sequences = [event.sequence for event in events]
        assert sequences == sorted(set(sequences))
        assert list(client.watch(job.id, sequences[0])) == events[1:]
