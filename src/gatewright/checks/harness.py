"""Put a guarded design and a probed testbench into one text, and read back what the probes saw."""

import re
import secrets
from functools import lru_cache

from gatewright.core.record import Record, replace
from gatewright.core.templates import render
from gatewright.hdl.benches.testbench import PROBE, read_testbench
from gatewright.hdl.guard import guard
from gatewright.hdl.lex import tokens
from gatewright.hdl.syntax import outline
from gatewright.hdl.unit import DESIGN, join

DESIGN_LOG = "design.log"
# The monitor module's name and the probes' prefix. A design never sees it, so it cannot set or imitate a probe.
MONITOR = f"gw_{secrets.token_hex(12)}"

_FIRST_FILE = 2  # the multichannel descriptor of the first file opened
_STATE = re.compile(rf"{MONITOR} state ([-\d ]+)\n")
_MARK = re.compile(rf"{MONITOR} ([a-z]+)\n")


class Ending(Record, frozen=True):
    """The state of a testbench when its run ended."""

    finished: bool  # by its own `$finish`, rather than for lack of events
    time: int
    ender: int
    waiting: int  # sequences that had not reached their end
    waiting_enders: int  # and, counted apart, those that would have ended the run
    checked: int
    complained: int
    suspected: int
    summarised: int
    withheld: int
    expired: int = 0  # a timer in a fork gave up on the work beside it


def assemble(design: str, oracle: str, failure_signal: str | None = None, *, one_top: bool = False) -> str:
    """Its tops are `MONITOR` and, unless `one_top`, the oracle's roots. Raises SourceError if the design is refused."""
    guarded = guard(design, _FIRST_FILE)
    return render(
        "checks/templates/harness.sv.j2",
        probe=MONITOR,
        timescale=_timescale(oracle),
        log=DESIGN_LOG if guarded != design else None,
        design=join({DESIGN: guarded}),
        oracle=read_testbench(oracle).text.replace(PROBE, MONITOR),
        enclosed=outline(oracle).roots if one_top else (),
        failure_signal=failure_signal,
    )


def disassemble(output: str) -> tuple[str, Ending | None]:
    """The output as it would be without probes, and what they saw if the simulator lived to tell."""
    state = _STATE.search(output)
    marks = dict.fromkeys(_MARK.findall(output), True)
    ending = replace(Ending(False, *map(int, state[1].split())), **marks) if state else None
    return _MARK.sub("", _STATE.sub("", output)), ending


@lru_cache(maxsize=16)
def _timescale(oracle: str) -> str:
    """A design that states none takes its testbench's."""
    start = next((token.start for token in tokens(oracle) if token.text == "`timescale"), None)
    return "" if start is None else oracle[start : oracle.index("\n", start)]
