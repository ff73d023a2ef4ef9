import gzip
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from grpc import StatusCode
from grpc_health.v1 import health_pb2, health_pb2_grpc
from service.harness import (
    MAX_QUEUED_JOBS,
    kind_of,
    metric,
    need,
    on_bus,
    refused,
    store_of,
    submit_toy,
    times_ended,
    upload_bytes,
)

from topmast_api.client import Client
from topmast_api.v1.events_pb2 import JOB_STATE_CANCELLED, JOB_STATE_SUCCEEDED
from topmast_api.v1.objects_pb2 import File
from topmast_runtime.object_store import RESULTS, WORK, folder_of


def test_a_job_tells_its_story_and_delivers(client):
    job = submit_toy(client, naps=2)
    events = list(client.watch(job.id))
    kinds = [kind_of(event) for event in events]
    assert (kinds[0], kinds[-1], kinds.count("finished")) == ("submitted", "ended", 4)
    assert "progress" in kinds
    assert [event.message for event in events if kind_of(event) == "notice"] == ["Read script."]
    job = client.get(job.id)
    assert (job.state, job.tasks_finished, job.tasks_planned) == (JOB_STATE_SUCCEEDED, 4, 4)
    assert job.notices == ["Read script."]
    assert len(client.fetch(job, "naps/all.txt").splitlines()) == 2
    with refused(StatusCode.NOT_FOUND, "no file"):
        client.fetch(job, "../naps/all.txt")


def test_a_watch_resumes_where_it_left_off(client):
    job = submit_toy(client)
    events = list(client.watch(job.id))
    assert list(client.watch(job.id, events[2].sequence)) == events[3:]
    assert list(client.watch(job.id, events[-1].sequence)) == []


def test_events_are_numbered_within_their_job(stack, client, owner):
    with Client(stack.address(), stack.issue_token(f"{owner}-2")) as other:
        busy = submit_toy(other, naps=20)
        live = list(client.watch(submit_toy(client, seconds=4).id))  # longer than one read
        other.wait(busy.id)
    assert [event.sequence for event in live] == list(range(1, len(live) + 1))
    assert list(client.watch(live[0].job_id)) == live


def test_a_watch_skips_nothing_once_the_first_events_have_expired(stack, client, owner):
    job = submit_toy(client)
    events, subject = list(client.watch(job.id)), f"topmast.events.{owner}.{job.id}.*"
    on_bus(stack, lambda bus: bus.jetstream.purge_stream("topmast-events", subject=subject, keep=2))
    resumed = list(client.watch(job.id, events[-3].sequence))
    assert resumed == events[-2:]


def test_listing_pages_from_the_newest(client):
    ids = [client.wait(submit_toy(client).id).id for _ in range(5)]
    assert [job.id for job in client.jobs(page_size=2)] == ids[::-1]


def test_one_key_is_one_job_until_it_is_deleted(stack, client):
    key = "any text.>*\r\nå"
    with ThreadPoolExecutor(4) as pool:
        jobs = list(pool.map(lambda _: submit_toy(client, key=key), range(4)))
    assert {job.id for job in jobs} == {job.id for job in client.jobs()} == {jobs[0].id}
    client.wait(jobs[0].id)
    assert submit_toy(client, key=key).state == JOB_STATE_SUCCEEDED
    assert times_ended(stack, jobs[0]) == 1
    with refused(StatusCode.ALREADY_EXISTS, jobs[0].id):
        submit_toy(client, key=key, naps=2)
    client.delete(jobs[0].id)
    assert submit_toy(client, key=key, naps=2).id != jobs[0].id


def test_only_an_ended_job_is_deleted_and_then_wholly(stack, client, owner):
    running = submit_toy(client, seconds=600)
    with refused(StatusCode.FAILED_PRECONDITION, "cancel it first"):
        client.delete(running.id)
    with refused(StatusCode.FAILED_PRECONDITION, "no files"):
        client.fetch(running, "naps/all.txt")
    assert client.cancel(running.id).state == JOB_STATE_CANCELLED
    done = client.wait(submit_toy(client).id)
    assert client.cancel(done.id).state == JOB_STATE_SUCCEEDED
    client.delete(done.id)
    with refused(StatusCode.NOT_FOUND, done.id):
        client.get(done.id)
    for area in (WORK, RESULTS):
        assert done.id not in store_of(stack).subfolders(folder_of(area, owner))


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({"kind": "bake"}, "no job kind 'bake'"),
        ({"kind": "🧊" * 2000}, "no job kind"),  # in full, too long for gRPC's headers
        ({"kind": "build"}, "needs inputs: map"),
        ({"settings": {"effort": "heroic"}}, "effort"),
        ({"settings": {"seed": 1.5}}, "seed"),
        ({"settings": {"seed": float("nan")}}, "finite"),
        ({"settings": {"weights": "/tmp"}}, "weights"),
        ({"inputs": {"a b": File(sha256="0" * 64)}}, "not an input's role"),
        ({"inputs": {"script": File(sha256="../other")}}, "sha256"),
        ({"idempotency_key": "k" * 70_000}, "64 KiB"),
    ],
)
def test_a_bad_submission_is_refused_with_its_cause(client, request_, cause):
    sound = {"inputs": {"script": upload_bytes(client, b"{}")}, "kind": "toy"}
    with refused(StatusCode.INVALID_ARGUMENT, cause):
        client.submit(**sound | request_)
    assert not list(client.jobs())


@pytest.mark.parametrize("job_id", ["", "*", ">", "a.b", "20270101-000000000-00000000\n"])
def test_an_id_cannot_be_a_pattern(client, job_id):
    for call in (client.get, client.cancel, client.delete, client.wait):
        with refused(StatusCode.INVALID_ARGUMENT, "not a job's id"):
            call(job_id)


def test_a_name_is_only_ever_text(client, tmp_path):
    decoy = tmp_path / "script.json"
    decoy.write_text('{"naps": 3}')
    for name in (str(decoy), "../../x\r\n*.> å.json"):
        job = client.wait(submit_toy(client, name, naps=1).id)
        assert (job.notices, job.tasks_finished) == ([f"Read {name}."], 3)


def test_uploads_are_held_to_their_limits(client):
    with refused(StatusCode.RESOURCE_EXHAUSTED, "8.0MiB, as sent"):
        upload_bytes(client, bytes((8 << 20) + 1))
    with refused(StatusCode.RESOURCE_EXHAUSTED, "64.0MiB, decompressed"):
        upload_bytes(client, gzip.compress(bytes(1 << 20)) * 65)
    content = bytes(range(256)) * (8 << 12)
    assert client.download(upload_bytes(client, content).sha256) == content


def test_a_token_has_only_so_many_unfinished_jobs(stack, client):
    jobs = [submit_toy(client, naps=3, seconds=600) for _ in range(MAX_QUEUED_JOBS)]
    with refused(StatusCode.RESOURCE_EXHAUSTED, f"{MAX_QUEUED_JOBS} unfinished jobs"):
        submit_toy(client, key="not used up by a refusal", naps=2)
    assert metric(stack, "gateway", "topmast_live_jobs") >= MAX_QUEUED_JOBS
    for job in jobs:
        client.cancel(job.id)
    job = submit_toy(client, key="not used up by a refusal")
    assert client.wait(job.id).state == JOB_STATE_SUCCEEDED


def test_a_token_sees_nothing_of_anothers(stack, client, owner):
    job = client.wait(submit_toy(client, key="shared").id)
    with Client(stack.address(), stack.issue_token(f"{owner}-2")) as other:
        assert not list(other.jobs())
        for call in (other.get, other.wait, other.cancel, other.delete):
            with refused(StatusCode.NOT_FOUND, "no job"):
                call(job.id)
        with refused(StatusCode.NOT_FOUND, "no job"):
            other.fetch(job, "naps/all.txt")
        with refused(StatusCode.NOT_FOUND, "no object"):
            other.download(job.inputs["script"].sha256)
        with refused(StatusCode.NOT_FOUND, "no object"):
            other.submit(job.inputs, kind="toy")

        def computed(client, **options):
            events = client.watch(submit_toy(client, **options).id)
            return any(event.seconds for event in events)

        assert computed(other, key="shared")
        assert not computed(client)  # though its owner has the same job from the cache


@pytest.mark.parametrize("wrong", ["x", "topmast1_local_" + "0" * 64, "topmast1_>_0"])
def test_every_service_refuses_a_wrong_token(stack, wrong):
    with Client(stack.address(), wrong) as gateway, Client(stack.address("toy"), wrong) as toy:
        for call in (lambda: next(gateway.jobs()), toy.stages, lambda: upload_bytes(toy, b"")):
            with refused(StatusCode.UNAUTHENTICATED, "token"):
                call()


def test_revoking_a_token_ends_its_watch(stack, client, owner):
    job = submit_toy(client, seconds=600)
    events = client.watch(job.id)
    next(events)
    with Client(stack.address(), stack.issue_token(owner)) as successor:
        with refused(StatusCode.UNAUTHENTICATED, "revoked"):
            list(events)
        assert successor.cancel(job.id).state == JOB_STATE_CANCELLED


def test_every_service_reports_its_health(stack):
    for name in ("gateway", "orchestrator", "detector", "tracer", "assembler", "scorer"):
        with grpc.insecure_channel(stack.address(name)) as channel:
            reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
        assert reply.status == reply.SERVING


def test_grpcurl_needs_no_proto_files(stack, token):
    need("grpcurl")

    def call(method, **request):
        command = ["grpcurl", "-plaintext", "-H", f"authorization: Bearer {token}", "-d", "@"]
        command += [stack.address(), f"topmast.v1.{method}"]
        return subprocess.check_output(command, input=json.dumps(request), text=True)

    sha256 = json.loads(call("ObjectService/Upload", chunk="e30="))["sha256"]
    reply = call(
        "JobService/SubmitJob", kind="toy", inputs={"script": {"sha256": sha256}},
        settings={"seed": 3, "copies": [2]},
    )  # fmt: skip
    assert "JOB_STATE_SUCCEEDED" in call("JobService/WatchJob", id=json.loads(reply)["job"]["id"])
