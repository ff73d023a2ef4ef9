"""Throughput with one and with two single-threaded workers for each service."""

import time

from common import SMALL_JOB, cpu_seconds, parser_for, planned_stack, print_table, run_at_once

from topmast_api.client import Client


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--jobs", type=int, default=24)
    arguments = parser.parse_args()
    rows = []
    for workers in (1, 2):
        with (
            planned_stack() as stack,
            stack.add_all(workers=workers),
            Client(stack.address(), stack.token) as client,
        ):
            run_at_once(client, arguments.case, SMALL_JOB, 2 * workers)  # to warm every worker
            wall, cpu = -time.perf_counter(), -cpu_seconds(stack)
            run_at_once(client, arguments.case, SMALL_JOB, arguments.jobs)
            wall, cpu = wall + time.perf_counter(), cpu + cpu_seconds(stack)
        rate, each = 60 * arguments.jobs / wall, cpu / arguments.jobs
        rows.append([workers, f"{rate:.1f}", f"{each:.2f}", f"{cpu / wall:.2f}"])
    print_table(["Workers a service", "Jobs a minute", "CPU seconds a job", "Cores busy"], rows)


if __name__ == "__main__":
    main()
