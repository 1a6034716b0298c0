import pytest

from gatewright.checks.compare.aig import TRUE, Aig
from gatewright.core.evidence import Limits
from gatewright.tools import abc


@pytest.mark.parametrize("step", [0, 2, 3, 4, 7, None])
def test_skipping_steps_loses_none_of_them(step):
    aig = Aig()
    passed = [TRUE]
    for _ in range(8):
        passed.append(aig.latch())
        aig.next[passed[-1]] = passed[-2]
    now, following = (passed[5], passed[4]) if step is None else (passed[step], passed[step + 1])
    later = Aig()
    target = later.skip(aig.cone([aig.both(aig.input(), aig.both(now, following ^ 1))]), 3)
    assert abc.solve(later.cone([target]).aiger, Limits()).reachable is (step is not None)
