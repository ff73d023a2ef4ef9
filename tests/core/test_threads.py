import threading
import time

import pytest

from topmast_core.execution.threads import limit_threads, map_in_threads


@pytest.mark.parametrize("limit", [1, 3])
def test_nested_work_never_has_more_threads_busy_than_the_limit(limit):
    busy, seen = set(), []

    def inner(number):
        busy.add(threading.get_ident())
        time.sleep(0.002)
        seen.append(len(busy))
        busy.remove(threading.get_ident())
        return number

    limit_threads(limit)
    try:
        totals = map_in_threads(lambda n: sum(map_in_threads(inner, range(n))), range(8))
    finally:
        limit_threads(None)
    assert totals == [0, 0, 1, 3, 6, 10, 15, 21] and max(seen) <= limit


@pytest.mark.parametrize("failing", [0, 1, 5])
def test_a_failure_is_raised_stops_the_rest_and_frees_every_core(failing):
    done = []

    def work(number):
        time.sleep(0.002)
        done.append(1 / (number - failing))

    limit_threads(2)
    try:
        with pytest.raises(ZeroDivisionError):
            map_in_threads(work, range(500))
        meeting = threading.Barrier(2, timeout=10)
        assert sorted(map_in_threads(lambda _: meeting.wait(), range(2))) == [0, 1]
    finally:
        limit_threads(None)
    assert len(done) < 400
