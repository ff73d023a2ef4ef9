"""What the service benchmarks share. Run each as `./run exec python benchmarks/service/NAME.py`."""

import argparse
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import psutil

from topmast.facility.stack import Stack
from topmast_api.client import Client
from topmast_api.v1.jobs_pb2 import Job

EXAMPLE = Path(__file__).parents[2] / "examples" / "simulated"
SMALL_JOB = {"effort": "fast", "refiner": "none"}


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "case", nargs="?", type=Path, default=EXAMPLE, help="holds map.mrc.gz and sequence.fasta"
    )
    return parser


def inputs_of(case: Path) -> dict[str, Path]:
    return {"map": case / "map.mrc.gz", "sequences": case / "sequence.fasta"}


@contextmanager
def planned_stack(threads: int = 1, **settings: str) -> Iterator[Stack]:
    """Not started yet. It has no cache across jobs, so every job is really computed."""
    fixed = {"TOPMAST_THREADS": str(threads), "TOPMAST_CACHE_HOURS": "0"}
    with tempfile.TemporaryDirectory() as folder:
        yield Stack(Path(folder), fixed | settings)


def run_at_once(client: Client, case: Path, settings: dict[str, str], count: int) -> list[Job]:
    def run(_: int) -> Job:
        job = client.wait(client.submit(inputs_of(case), settings).id)
        assert job.files, job.failure
        return job

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(run, range(count)))


def family(stack: Stack, name: str) -> list[psutil.Process]:
    head = psutil.Process(stack.members[name].process.pid)
    return [head, *head.children(recursive=True)]


def cpu_seconds(stack: Stack, *names: str) -> float:
    """Used so far by some members, or by all."""
    return sum(
        sum(p.cpu_times()[:2]) for name in names or stack.members for p in family(stack, name)
    )


def print_table(heads: list[str], rows: list[list[object]]) -> None:
    for row in [heads, ["---"] * len(heads), *rows]:
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
