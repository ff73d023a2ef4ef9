"""Many small jobs from ten clients, while processes are killed at random.

Every service runs twice. The first of each, NATS and MinIO are killed; the second is spared, so
that a restart cannot hide a leak in it.
"""

import asyncio
import random
import signal
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait

from common import SMALL_JOB, family, inputs_of, parser_for, planned_stack, print_table

from topmast.facility.stack import Stack
from topmast_api.client import Client
from topmast_runtime.bus import Bus
from topmast_runtime.event_log import STREAM

CLIENTS = 10


async def count_endings(stack: Stack) -> Counter[int]:
    """How many jobs have how many "ended" events."""
    bus = await Bus.connect(stack.config())
    info = await bus.jetstream.stream_info(STREAM, "topmast.events.*.*.ended")
    await bus.close()
    return Counter(info.state.subjects.values())


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--jobs", type=int, default=200)
    parser.add_argument("--kills", type=int, default=20)
    arguments = parser.parse_args()
    models: list[bytes | None] = []

    def submit_many(address: str, token: str) -> None:
        with Client(address, token) as client:
            for _ in range(arguments.jobs // CLIENTS):
                job = client.wait(client.submit(inputs_of(arguments.case), SMALL_JOB).id)
                models.append(client.fetch(job, "model.cif") if job.files else None)
                if not job.files:
                    print(job.failure.message, file=sys.stderr)

    impatient = {"TOPMAST_ACK_SECONDS": "5", "TOPMAST_RETRY_SECONDS": "1"}
    with planned_stack(**impatient) as stack, stack.add_all().add_all():
        spared = [name for name in stack.members if name.endswith("-2")]
        mortal = [name for name in stack.members if name not in spared]
        dice = random.Random(0)
        victims = dice.sample(mortal * -(-arguments.kills // len(mortal)), arguments.kills)
        schedule = sorted(
            zip(dice.choices(range(arguments.jobs - CLIENTS), k=len(victims)), victims, strict=True)
        )
        marks, memory = [arguments.jobs * n // 4 for n in range(1, 5)], []
        tokens = [stack.issue_token(f"client-{n}") for n in range(CLIENTS)]
        gateways = [stack.address("gateway"), stack.address("gateway-2")] * CLIENTS
        began = time.perf_counter()
        with ThreadPoolExecutor(CLIENTS) as pool:
            running = [
                pool.submit(submit_many, *pair) for pair in zip(gateways, tokens, strict=False)
            ]
            while running or (len(memory) < len(marks) and len(models) >= marks[len(memory)]):
                done, running = wait(running, timeout=0.1)
                for future in done:
                    future.result()
                if schedule and len(models) >= schedule[0][0]:
                    victim = schedule.pop(0)[1]
                    stack.stop([victim], signal.SIGKILL)
                    stack.start(victim)
                if len(memory) < len(marks) and len(models) >= marks[len(memory)]:
                    sizes = (sum(p.memory_info().rss for p in family(stack, n)) for n in spared)
                    memory.append([size >> 20 for size in sizes])
        seconds, endings = time.perf_counter() - began, asyncio.run(count_endings(stack))

    built = [model for model in models if model]
    print_table(
        ["Jobs", "Kills", "Succeeded", "Ended exactly once", "Distinct models", "Seconds"],
        [
            [
                arguments.jobs,
                len(victims) - len(schedule),
                len(built),
                endings[1],
                len(set(built)),
                round(seconds),
            ]
        ],
    )
    print_table(
        ["MiB resident after", *(f"{mark} jobs" for mark in marks)],
        [[name.removesuffix("-2"), *row] for name, *row in zip(spared, *memory, strict=True)],
    )
    sys.exit(not (len(built) == endings[1] == arguments.jobs and len(set(built)) == 1))


if __name__ == "__main__":
    main()
