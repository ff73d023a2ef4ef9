import shutil

from service.harness import need, stack_settings, submit_toy, until_event

from topmast.facility.stack import Stack
from topmast_api.client import Client
from topmast_api.v1.events_pb2 import JOB_STATE_SUCCEEDED


def toy_stack(folder):
    stack = Stack(folder, stack_settings(folder.parent))
    for service in ("gateway", "orchestrator", "toy"):
        stack.add(service)
    return stack


def test_a_copy_of_a_stopped_facility_has_its_tokens_results_and_live_jobs(tmp_path):
    need("nats-server", "minio")
    with toy_stack(tmp_path / "first") as first, Client(first.address(), first.token) as client:
        done = client.wait(submit_toy(client).id)
        content = client.fetch(done, "naps/all.txt")
        live = submit_toy(client, naps=6, seconds=0.5)
        until_event(client, live, "started", "nap")
    shutil.copytree(first.folder, tmp_path / "restored", ignore=shutil.ignore_patterns("logs"))
    with (
        toy_stack(tmp_path / "restored") as second,
        Client(second.address(), first.token) as client,
    ):
        assert client.fetch(done, "naps/all.txt") == content
        assert client.wait(live.id).state == JOB_STATE_SUCCEEDED
    assert live.id in second.log("toy").read_text()
