"""Moving several objects for the wait of one."""

from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

AT_ONCE = 8

Item = TypeVar("Item")
Answer = TypeVar("Answer")


def overlapped(transfer: Callable[[Item], Answer], items: Collection[Item]) -> list[Answer]:
    """`transfer` of each item, in order. It mostly waits, so the thread limit does not apply."""
    if len(items) < 2:
        return list(map(transfer, items))
    pool = ThreadPoolExecutor(AT_ONCE)
    try:
        return list(pool.map(transfer, items))
    except Exception:
        pool.shutdown()  # so that nothing still writes while the caller cleans up
        raise
    finally:
        pool.shutdown(wait=False)  # Ctrl-C does not wait
