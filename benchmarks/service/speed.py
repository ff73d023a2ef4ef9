"""A warm service against the embedded run, itself warm, on one case with default settings."""

import os
import statistics
import time
from pathlib import Path

import urllib3
from common import cpu_seconds, family, inputs_of, parser_for, planned_stack, print_table

from topmast.facility.stack import Stack
from topmast.running import run_job
from topmast_api.client import Client
from topmast_core.execution.threads import allowed_cores
from topmast_core.settings import Settings


def seconds_to_cancel(stack: Stack, case: Path) -> list[float]:
    def until(member: str, line: str) -> float:
        url = f"http://127.0.0.1:{stack.members[member].http_port}/metrics"
        while line.encode() not in urllib3.request("GET", url).data:
            time.sleep(0.05)
        return time.perf_counter() - began

    with Client(stack.address(), stack.token) as client:
        family(stack, "detector")[1].suspend()  # stands for a stage that would run for hours
        job = client.submit(inputs_of(case))
        next(event for event in client.watch(job.id) if event.stage.startswith("detector."))
        time.sleep(0.1)
        began = time.perf_counter()
        client.cancel(job.id)
    idle = until("detector", "topmast_worker_busy 0.0")
    return [idle, until("gateway", 'topmast_queue_depth{service="detector"} 0.0')]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--threads", type=int, default=allowed_cores())
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    walls, cpus, models = {}, {}, set()
    with planned_stack(arguments.threads) as stack, stack.add_all():
        os.environ["TOPMAST_TOKEN"] = stack.token

        def cpu(server: str | None) -> float:
            return time.process_time() + (cpu_seconds(stack) if server else 0)

        for _ in range(1 + arguments.repeats):  # the first of each warms it up
            for where, server in [("embedded", None), ("service", stack.address())]:
                wall_before, cpu_before = time.perf_counter(), cpu(server)
                output = run_job(
                    "build", inputs_of(arguments.case), Settings(), None,
                    threads=arguments.threads, server=server,
                )  # fmt: skip
                walls.setdefault(where, []).append(time.perf_counter() - wall_before)
                cpus.setdefault(where, []).append(cpu(server) - cpu_before)
                models |= {f.content.tobytes() for f in output.files if f.name == "model.cif"}
        freeing = seconds_to_cancel(stack, arguments.case)
    rows = []
    for measure, runs in [("wall", walls), ("CPU", cpus)]:
        embedded, service = (statistics.median(runs[where][1:]) for where in runs)
        rows.append([measure, f"{embedded:.2f}", f"{service:.2f}", f"{service / embedded:.2f}"])
    print_table([f"{arguments.case.name}, median seconds", "embedded", "service", "ratio"], rows)
    print("The models are", "identical." if len(models) == 1 else "NOT identical.")
    print(
        "From cancelling, the detector is idle in {:.1f} s, and warm in {:.1f} s.".format(*freeing)
    )


if __name__ == "__main__":
    main()
