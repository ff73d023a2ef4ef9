import shutil

from service.harness import submit_toy, toy_stack, until_event

from topmast_api.client import Client
from topmast_api.v1.events_pb2 import JOB_STATE_SUCCEEDED


def test_a_copy_of_a_stopped_facility_has_its_tokens_results_and_live_jobs(tmp_path):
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
