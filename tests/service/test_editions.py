"""Jobs that are in flight when a release changes the protocol."""

from service.harness import eventually, on_bus, submit_toy, toy_stack

from topmast_api.client import Client
from topmast_api.v1.events_pb2 import JOB_STATE_SUCCEEDED
from topmast_orchestrator.service.job_record import JobRecord
from topmast_runtime.messages import Assignment, Call, Failure, Report, Result
from topmast_runtime.table import Table
from topmast_runtime.work_queue import ORCHESTRATOR, WorkQueue


def test_a_stored_message_without_an_edition_is_of_the_first():
    report = Report(owner="lab", job="20270101-000000000-00000000", news="nudge")
    assert Report.model_validate_json(report.model_dump_json()).edition == report.edition > 1
    assert Report.model_validate_json(report.model_dump_json(exclude={"edition"})).edition == 1


def test_a_job_begins_again_and_what_is_left_of_its_old_tasks_does_no_harm(tmp_path):
    async def as_an_earlier_release_left_it(bus):
        async def edit(record):
            gone = Result(stage="toy.gone", sha256="0" * 64, seconds=1, facts={}, notices=())
            return record.replace(
                edition=1, state="running", finished={"read": gone}, in_flight={"nap/0": True}
            )

        await (await Table.open(bus, "jobs", JobRecord)).change(f"local.{job.id}", edit)
        about = {"owner": "local", "job": job.id, "edition": 1}
        for task in ("read", "nap/0"):  # today's protocol has these names too
            call = Call(stage="toy.gone", inputs=[], options={})
            await WorkQueue(bus, "toy").add(Assignment(**about, task=task, call=call))
            report = Report(**about, task=task, news="ended", failure=Failure(message="Stale."))
            await WorkQueue(bus, ORCHESTRATOR).add(report, "ended")

    with toy_stack(tmp_path / "stack") as stack, Client(stack.address(), stack.token) as client:
        stack.stop(["orchestrator", "toy"])
        job = submit_toy(client, naps=2)
        on_bus(stack, as_an_earlier_release_left_it)
        stack.start("orchestrator", "toy")
        job = client.wait(job.id)
        assert (job.state, job.tasks_finished) == (JOB_STATE_SUCCEEDED, 4), job.failure
        assert len(client.fetch(job, "naps/all.txt").splitlines()) == 2
        eventually(lambda: not on_bus(stack, lambda bus: WorkQueue(bus, "toy").depth()))
