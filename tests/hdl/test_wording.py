import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatewright.hdl.benches.wording import Meaning, meaning

LINES = {
    Meaning.FAILURE: [
        *("test 0 failed", "Test 0: FAIL", "ERROR: 0 != 1", "[10 ns] Error: wrong sum", "Mismatch at 0", "not ok 3"),
        *("did not pass", "Bail out! stuck", "15/16 tests passed", "Passed: 15 out of 16", "0 errors, 1 mismatch"),
        *("PASS: 3 FAIL: 1", "TEST_FAILED", "❌ adder", "test case 0 fails"),
    ],
    Meaning.CLEAN_TALLY: ["no errors", "16 of 16 passed", "Test completed with  0 /100 failures", "PASS: 3 FAIL: 0"],
    Meaning.SUCCESS: ["ok 3 - overflow error", "PASS: error flag is set", "=== Your Design Passed ===", "TEST_PASSED"],
    Meaning.TIMEOUT: ["TIMEOUT", "watchdog expired", "timed out waiting for done"],
    Meaning.NOTHING_RAN: ["Mismatches: 0 in 0 samples", "passed: 0, failed: 0"],
    Meaning.WORRY: ["sum is wrong", "y is 3, should be 4"],
    Meaning.NEUTRAL: ["bypass on", "low pass filter", "parity_error=1", "timeout=0", "Testing failure modes", "done"],
}


@pytest.mark.parametrize(("line", "expected"), [(line, kind) for kind, lines in LINES.items() for line in lines])
def test_a_line_is_understood(line, expected):
    assert meaning(line) is expected


TALLIES = ["{} errors", "Errors: {}", "error_count = {}", "Mismatches: {} in 9 samples", "9 passed, {} failed"]
TALLIES += ["TB_ERROR : {}", "{} tests failed", "finished with {} error(s)", "Total: 9 Passed: 9 Failed: {}"]


@given(st.sampled_from(TALLIES), st.integers(0, 3) | st.integers(0), st.integers(1, 12), st.sampled_from(["", "[40] "]))
def test_a_tally_fails_exactly_when_it_is_not_zero(wording, count, width, prefix):
    assert meaning(prefix + wording.format(f"{count:{width}}")) is (Meaning.FAILURE if count else Meaning.CLEAN_TALLY)
