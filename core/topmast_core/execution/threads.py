"""One limit on busy threads, for every library.

Libraries are held to one thread each, and work is spread in whole pieces by `map_in_threads`. That
also keeps results the same to the bit on any number of threads.
"""

import operator
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from contextvars import copy_context
from functools import partial
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")


def allowed_cores() -> int:
    """The cores this process may use, which on a Slurm node is fewer than the node has."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


_limit = allowed_cores()
_cores = threading.Semaphore(_limit)
_this_thread = threading.local()


def thread_count() -> int:
    return _limit


def limit_threads(count: int | None) -> None:
    """Hold this process to `count` busy threads; None means all the cores that it may use."""
    global _limit, _cores
    _limit = count or allowed_cores()
    _cores = threading.Semaphore(_limit)
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[variable] = "1"  # for libraries that are not loaded yet
    # Training does use OpenMP, whose spinning stalls for minutes on a machine that others use too.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    threadpool_limits(1)


def on_a_core(work: Callable[..., Result], *arguments: Any) -> Result:
    """Call `work` once fewer threads than the limit are busy."""
    (cores := _cores).acquire()
    return _holding(cores, partial(work, *arguments))


def _holding(cores: threading.Semaphore, work: Callable[[], Result]) -> Result:
    """Call `work` on a core that has been acquired, and give that back."""
    _this_thread.holds = cores
    try:
        return work()
    finally:
        _this_thread.holds = None
        cores.release()


@contextmanager
def idle_cores() -> Iterator[int]:
    """How many threads a library may use now, for work whose result does not depend on that."""
    cores, borrowed = _cores, 0
    while borrowed < _limit - 1 and cores.acquire(blocking=False):
        borrowed += 1
    try:
        yield 1 + borrowed
    finally:
        if borrowed:
            cores.release(borrowed)


@contextmanager
def threaded_map() -> Iterator[Callable[..., list]]:
    """A `map_in_threads` whose threads outlast a call, for very many short ones."""
    with ThreadPoolExecutor(_limit) as pool:
        yield partial(_map, pool)


def map_in_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`work` applied to each item, in order. It pays only if `work` releases the GIL."""
    with threaded_map() as spread:
        return spread(work, items)


def together(*jobs: Callable[[], Any]) -> list[Any]:
    """What each job returns. Name the longest first."""
    return map_in_threads(operator.call, jobs)


def _map(
    pool: ThreadPoolExecutor, work: Callable[[Item], Result], items: Iterable[Item]
) -> list[Result]:
    """The caller does the work, and is joined by a thread for each core that falls idle."""
    items = list(items)
    if _limit == 1 or len(items) < 2:
        return list(map(work, items))
    if not (cores := getattr(_this_thread, "holds", None)):
        return on_a_core(_map, pool, work, items)
    results: list[Any] = [None] * len(items)
    left, helpers = deque(range(len(items))), []

    def work_off(before_each: Callable[[], None] = lambda: None) -> None:
        try:
            for index in _drained(left):
                before_each()
                results[index] = work(items[index])
        finally:
            left.clear()  # after a failure, the others stop too

    def recruit() -> None:
        for _ in range(len(left)):
            if not cores.acquire(blocking=False):
                return
            helpers.append(pool.submit(copy_context().run, _holding, cores, work_off))

    try:
        work_off(recruit)
    finally:
        if not all(helper.done() for helper in helpers):
            cores.release()  # this thread only waits now
            wait(helpers)
            cores.acquire()
    for helper in helpers:
        helper.result()
    return results


def _drained(queue: deque[int]) -> Iterator[int]:
    with suppress(IndexError):
        while True:
            yield queue.popleft()
