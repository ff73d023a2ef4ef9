"""One limit on threads, for every library."""

import os
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")

_limit: int | None = None


def allowed_cores() -> int:
    """The cores this process may use, which on a Slurm node is fewer than the node has."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def thread_count() -> int:
    return _limit or allowed_cores()


def limit_threads(count: int | None) -> None:
    """Hold this process to `count` busy threads; None means all the cores that it may use."""
    global _limit
    _limit = count
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[variable] = str(thread_count())  # for libraries that are not loaded yet
    # Threads that spin while they wait stall for minutes on a machine that others use too.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    threadpool_limits(thread_count())


def map_in_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`work` applied to each item, in order. It pays only if `work` releases the GIL."""
    with ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(work, items))
