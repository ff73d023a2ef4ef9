"""The orchestrator's ceiling in tasks a second, and from it the sizing for 1,000 maps a day.

The case is built once. Stand-ins for the workers then answer every task at once with what that
build found, so that the real orchestrator, NATS and protocol are all that is left to measure.
"""

import asyncio
import math
import time
from collections import Counter
from pathlib import Path

from common import cpu_seconds, inputs_of, parser_for, planned_stack, print_table, run_at_once

from topmast.facility.stack import Stack
from topmast_api.client import Client
from topmast_core.encoding import encode
from topmast_core.execution.threads import limit_threads
from topmast_core.files.source_file import OutputFiles, SourceFile
from topmast_core.record import Record
from topmast_core.settings import Settings
from topmast_orchestrator.events import Event
from topmast_orchestrator.local import run_here
from topmast_runtime.bus import Bus
from topmast_runtime.catalogue import service_of, services
from topmast_runtime.messages import Assignment, Report, Result
from topmast_runtime.object_store import WORK, ObjectStore, folder_of
from topmast_runtime.work_queue import ORCHESTRATOR, WorkQueue

MAPS_A_DAY, DAY_SECONDS = 1000, 86_400
LARGER = 50  # a large complex, against a single chain
UTILISATION = 0.25  # maps come in bursts, so a service is sized to be idle most of the time


class StandIn:
    accepts = Assignment

    def __init__(self, records: dict[str, Record], reports: WorkQueue, store: ObjectStore) -> None:
        self.reports, self.store = reports, store
        self.facts = {task: record.facts() for task, record in records.items()}
        self.outputs = {t: encode(r) for t, r in records.items() if isinstance(r, OutputFiles)}

    async def until_ready(self) -> None:
        pass

    async def handle(self, work: Assignment, attempt: int) -> None:
        about, sha256 = {"owner": work.owner, "job": work.job, "task": work.task}, "0" * 64
        await self.reports.add(Report(**about, news="started"), "started")  # as in a sweep
        if output := self.outputs.get(work.task):
            folder = folder_of(WORK, work.owner, work.job)
            sha256 = await asyncio.to_thread(self.store.put, folder, output)
        facts = self.facts[work.task]
        result = Result(stage=work.call.stage, sha256=sha256, seconds=0, facts=facts, notices=())
        await self.reports.add(Report(**about, news="ended", result=result), "ended")


def build_here(case: Path) -> tuple[dict[str, Record], Counter[str]]:
    """Each task's result, and each service's CPU seconds, on one warm thread."""
    limit_threads(1)
    files = {role: SourceFile.at(path) for role, path in inputs_of(case).items()}
    run_here("build", files, Settings(), lambda event: None)
    records: dict[str, Record] = {}
    seconds: Counter[str] = Counter()

    def observe(event: Event) -> None:
        sign = {"started": -1, "finished": 1}.get(event.kind, 0)
        seconds[service_of(event.stage)] += sign * time.process_time()

    run_here("build", files, Settings(), observe, records.__setitem__)
    return records, seconds


async def replay(stack: Stack, records: dict[str, Record], case: Path, jobs: int) -> None:
    config, stopping = stack.config(), asyncio.Event()
    bus = await Bus.connect(config)
    stand_in = StandIn(records, await WorkQueue.open(bus, ORCHESTRATOR), ObjectStore(config))
    queues = [await WorkQueue.open(bus, service) for service in services()]
    async with asyncio.TaskGroup() as group:
        for queue in queues * 4:
            group.create_task(queue.work(stand_in, config, stopping))
        with Client(stack.address(), stack.token) as client:
            await asyncio.to_thread(run_at_once, client, case, {}, jobs)
        stopping.set()
    await bus.close()


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--jobs", type=int, default=100)
    arguments = parser.parse_args()
    records, seconds = build_here(arguments.case)
    with planned_stack(TOPMAST_MAX_QUEUED_JOBS=str(arguments.jobs)) as stack:
        stack.add("gateway")
        stack.add("orchestrator")
        with stack:
            wall, cpu = -time.perf_counter(), -cpu_seconds(stack, "orchestrator")
            asyncio.run(replay(stack, records, arguments.case, arguments.jobs))
            wall, cpu = wall + time.perf_counter(), cpu + cpu_seconds(stack, "orchestrator")
    tasks = arguments.jobs * len(records)
    print_table(
        ["Tasks", "A second, sharing the machine", "A second of the orchestrator's CPU"],
        [[tasks, round(tasks / wall), round(tasks / cpu)]],
    )
    rows = []
    for service, each in (dict(seconds) | {"orchestrator": cpu / arguments.jobs}).items():
        load = MAPS_A_DAY * each / DAY_SECONDS
        rows.append([service, f"{each:.2f}", f"{load:.4f}", math.ceil(LARGER * load / UTILISATION)])
    print(f"Extrapolated to {MAPS_A_DAY:,} maps a day like {arguments.case.name}:\n")
    heads = [
        "Service",
        "CPU seconds a map",
        "Mean cores",
        f"Cores at {UTILISATION:.0%} use, for maps {LARGER} times larger",
    ]
    print_table(heads, rows)
    stored = sum(len(encode(record)) for record in records.values())
    delivered = sum(f.content.size for f in list(records.values())[-1].files)
    gigabytes = (f"{size * MAPS_A_DAY / 1e9:.1f} GB" for size in (stored, delivered))
    print("A day's intermediates take {}, and its results {}.".format(*gigabytes))


if __name__ == "__main__":
    main()
