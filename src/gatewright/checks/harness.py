"""Put a guarded design and a probed testbench into one text, and read back what the probes saw."""

import re
import secrets
from functools import lru_cache

from pyslang.parsing import TokenKind
from pyslang.syntax import SyntaxKind

from gatewright.core.record import Record, replace
from gatewright.core.templates import render
from gatewright.hdl.benches.notes import PROBE
from gatewright.hdl.benches.testbench import read_testbench
from gatewright.hdl.guard import guard
from gatewright.hdl.lex import tokens
from gatewright.hdl.rewrite import Edit, rewrite
from gatewright.hdl.syntax import find, outline, parse, span, tokens_of
from gatewright.hdl.unit import DESIGN, join

DESIGN_LOG = "design.log"
# The monitor module's name and the probes' prefix. A design never sees it, so it cannot set or imitate a probe.
MONITOR = f"gw_{secrets.token_hex(12)}"

_FIRST_FILE = 2  # the multichannel descriptor of the first file opened
_STATE = re.compile(rf"{MONITOR} state ([01]+) ([-\d ]+)\n")
_MARK = re.compile(rf"{MONITOR} ([a-z]+)\n")
_ASIDE = re.compile(rf"{MONITOR} aside (\d+)\n(.*?){MONITOR} resumes\n", re.DOTALL)


class Ending(Record, frozen=True):
    """The state of a testbench when its run ended."""

    finished: bool  # by its own `$finish`, rather than for lack of events
    notes: str  # a digit for each of the testbench's notes
    time: int
    ender: int
    waiting: int  # sequences that had not reached their end
    waiting_enders: int  # and, counted apart, those that would have ended the run
    complained: int
    suspected: int
    summarised: int
    withheld: int
    expired: int = 0  # a timer in a fork gave up on the work beside it


def assemble(design: str, oracle: str, failure_signal: str | None = None, *, one_top: bool = False) -> str:
    """Its tops are `MONITOR` and, unless `one_top`, the oracle's roots. Raises SourceError if the design is refused."""
    design = _with_timescale(design)
    guarded, probed = guard(design, _FIRST_FILE), _with_timescale(read_testbench(oracle).text)
    return render(
        "checks/templates/harness.sv.j2",
        probe=MONITOR,
        timescale=_timescale(probed),
        log=DESIGN_LOG if guarded != design else None,
        design=join({DESIGN: guarded}),
        oracle=probed.replace(PROBE, MONITOR),
        notes=read_testbench(oracle).notes,
        enclosed=outline(oracle).roots if one_top else (),
        failure_signal=failure_signal,
    )


class Printed(Record, frozen=True):
    """A run's output as it would be without probes."""

    text: str
    asides: dict[str, int] = {}  # the lines that only one of the testbench's asides printed, with its number


def disassemble(output: str) -> tuple[Printed, Ending | None]:
    """With what the probes saw, if the simulator lived to tell."""
    state, ending = _STATE.search(output), None
    asides = {line.rstrip(): int(number) for number, said in _ASIDE.findall(output) for line in said.splitlines()}
    for line in _MARK.sub("", _ASIDE.sub("", output)).splitlines() if asides else ():
        asides.pop(line.rstrip(), None)
    output = _ASIDE.sub(r"\2", output)
    if state:
        marks = dict.fromkeys(_MARK.findall(output), True)
        ending = replace(Ending(False, state[1], *map(int, state[2].split())), **marks)
    return Printed(_MARK.sub("", _STATE.sub("", output)), asides), ending


def _with_timescale(text: str) -> str:
    """A `timeunit` outside any module must come before all else, which in the harness it does not."""
    if "timeunit" not in text:
        return text
    tree = parse(text)
    found = [each for each in find(tree.root, SyntaxKind.TimeUnitsDeclaration) if each.parent.parent is None]
    times: dict[str, list[str]] = {"timeunit": [], "timeprecision": []}
    for each in found:
        times[each.keyword.rawText] += [t.text for t in tokens_of(text, each) if t.kind is TokenKind.TimeLiteral]
    if not (both := times["timeunit"][:2] + times["timeprecision"][:1]):
        return text
    return f"`timescale {both[0]}/{both[-1]}\n" + rewrite(text, (Edit(*span(each), "") for each in found))


@lru_cache(maxsize=16)
def _timescale(oracle: str) -> str:
    """A design that states none takes its testbench's."""
    start = next((token.start for token in tokens(oracle) if token.text == "`timescale"), None)
    return "" if start is None else oracle[start : oracle.index("\n", start)]
