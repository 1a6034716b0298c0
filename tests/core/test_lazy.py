import threading
from concurrent.futures import ThreadPoolExecutor

from gatewright.core.lazy import cached_property


def test_instances_do_not_wait_for_each_other():
    both = threading.Barrier(2, timeout=20)

    class Slow:
        @cached_property
        def arrival(self):
            return both.wait()

    pair = Slow(), Slow()
    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(lambda each: each.arrival, pair)) == [0, 1]
    assert {each.arrival for each in pair} == {0, 1}
