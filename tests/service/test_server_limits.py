"""What the services count on in NATS and MinIO, at the edges."""

import asyncio
import os
import signal

import pytest
from grpc import StatusCode
from service.harness import eventually, kind_of, on_bus, refused, store_of, submit_toy, toy_stack

from topmast_api.client import Client
from topmast_api.v1.events_pb2 import JOB_STATE_SUCCEEDED
from topmast_core.settings import Settings
from topmast_orchestrator.machine import InputInfo, Job
from topmast_orchestrator.mainmast import SWEEPS
from topmast_orchestrator.service.job_record import JobRecord, new_id
from topmast_runtime.bus import HEADER_BYTES, OversizeError
from topmast_runtime.messages import MAX_TEXT, Result, Stored
from topmast_runtime.object_store import UPLOADS, WORK, folder_of
from topmast_runtime.table import Table
from topmast_runtime.work_queue import CONSUMER


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with toy_stack(tmp_path_factory.mktemp("limits") / "stack") as stack:
        yield stack


class Text(Stored):
    text: str = ""


def test_the_record_of_an_exhaustive_mainmast_job_fits(stack):
    settings = Settings(method="mainmast", effort="exhaustive", refiner="mdff")
    inputs = dict.fromkeys(["map", "sequences"], InputInfo(name="file", sha256="0" * 64))
    job = Job(kind="build", inputs=inputs, settings=settings)
    record = JobRecord(id=new_id(), owner="lab", job=job)
    facts = {
        "tracer.shortlist": {"scores": [1 / 3] * SWEEPS[settings.effort].refined},
        "refiner.assess": dict.fromkeys(["fit", "strain", "energy"], 1 / 3),
    }
    of_a_model = {"residues": 10_000, "chains": 1, "most_copies": 1}
    while ready := record.next_step().ready:
        for task in ready:
            record.finished[task.name] = Result(
                stage=task.stage, sha256="0" * 64, seconds=1 / 3, notices=(),
                facts=facts.get(task.stage, of_a_model),
            )  # fmt: skip

    async def store_and_read(bus):
        table = await Table.open(bus, "large", JobRecord)
        await table.create("key", record)
        return await table.get("key")

    assert len(record.finished) > 2000
    assert on_bus(stack, store_and_read).finished == record.finished


def test_a_row_that_fits_only_without_its_headers_does_not_cost_the_connection(stack):
    async def store(bus):
        table = await Table.open(bus, "edge", Text)
        room = bus.connection.max_payload - len(Text().model_dump_json())
        with pytest.raises(OversizeError):
            await table.create("key", Text(text="x" * room))
        return await table.create("key", Text(text="x" * (room - HEADER_BYTES)))

    assert on_bus(stack, store)


@pytest.mark.parametrize(("naps", "culprit"), [(1, "The task nap/0"), (4, "Advancing the job")])
def test_a_job_that_outgrows_a_message_fails_at_once_and_says_why(client, naps, culprit):
    job = client.wait(submit_toy(client, naps=naps, ballast=1_200_000 // naps).id)
    assert job.failure.message.startswith(culprit)
    assert "failed because a message is past NATS's max_payload" in job.failure.message
    assert client.wait(submit_toy(client).id).state == JOB_STATE_SUCCEEDED


def test_long_notices_and_refusals_are_cut_short(client):
    job = submit_toy(client, mischief="ramble")
    texts = {kind_of(event): event.message for event in client.watch(job.id)}
    assert texts["notice"] == texts["ended"] == "å" * MAX_TEXT
    assert client.get(job.id).failure.exit_status == 2


def test_a_deleted_row_leaves_nothing_and_stays_deleted_after_a_crash(stack):
    async def fill_and_delete(bus):
        table = await Table.open(bus, "deleting", Text)
        for key in "abc":
            await table.create(key, Text())
        await table.delete("a")

        async def delete_meanwhile(row):
            await table.delete("c")
            return Text(text="too late")

        assert await table.change("c", delete_meanwhile) is None

    async def look(bus):
        table = await Table.open(bus, "deleting", Text)
        stream = await bus.jetstream.stream_info("KV_topmast-deleting")
        return await table.keys(), stream.state.messages, await table.create("c", Text())

    on_bus(stack, fill_and_delete)
    stack.stop(["nats"], signal.SIGKILL)
    stack.start("nats")
    assert on_bus(stack, look) == (["b"], 1, True)


def test_a_listing_is_whole_however_busy_the_connection(stack):
    async def list_often(bus):
        table = await Table.open(bus, "listing", Text)
        for key in ("ours.a", "ours.b", "theirs.a"):
            await table.create(key, Text())
        for _ in range(40):
            for keys in await asyncio.gather(*(table.keys("ours.*") for _ in range(25))):
                assert keys == ["ours.a", "ours.b"]
        assert await table.keys("nobody.*") == []

    on_bus(stack, list_often)


def test_a_listing_goes_past_the_first_page(stack):
    keys = [f"{number:06}" for number in range(100_005)]

    async def fill_and_list(bus):
        table = await Table.open(bus, "paging", Text)
        for key in keys[:-1]:
            await bus.connection.publish(f"$KV.topmast-paging.{key}", b"{}")
        await table.create(keys[-1], Text())  # answered once the others are stored
        return await table.keys()

    assert on_bus(stack, fill_and_list) == keys


def test_a_new_acknowledgement_time_reaches_a_queue_that_exists(stack):
    def ack_wait():
        info = on_bus(stack, lambda bus: bus.jetstream.consumer_info("topmast-queue-toy", CONSUMER))
        return info.config.ack_wait

    assert ack_wait() == 4
    stack.start(stack.add("toy", TOPMAST_ACK_SECONDS="7"))
    eventually(lambda: ack_wait() == 7)


def test_an_object_past_the_limit_of_one_copy_is_copied_in_parts(stack, owner, monkeypatch):
    store, content = store_of(stack), os.urandom(12 << 20)
    source, target = folder_of(UPLOADS, owner), folder_of(WORK, owner)
    sha256 = store.put(source, content)
    monkeypatch.setattr("minio.api.MAX_PART_SIZE", 5 << 20)  # in place of S3's 5 GiB
    store.copy(sha256, source, target)
    assert store._client.stat_object("topmast", target + sha256).etag.endswith("-3")
    assert store.get(target, sha256) == content


def test_a_service_that_nats_cuts_off_exits_so_that_it_can_be_restarted(tmp_path):
    with toy_stack(tmp_path / "stack") as stack:
        stack.stop(["orchestrator", "toy", "gateway", "nats"])
        with (stack.folder / "nats.conf").open("a") as config:
            config.write("max_subscriptions: 1\n")  # and a watch takes a second one
        stack.start("nats")
        stack.start("gateway")
        with (
            Client(stack.address(), stack.token, patience=0) as client,
            refused(StatusCode.UNAVAILABLE, ""),
        ):
            list(client.watch(submit_toy(client).id))
        eventually(lambda: "gateway" in stack.dead())
        assert stack.members["gateway"].process.returncode == 1
        assert "NATS has cut the gateway off" in stack.log("gateway").read_text()
