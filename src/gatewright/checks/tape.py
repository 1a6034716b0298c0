"""Simulate a slow reference once, and play its outputs back to the designs that follow.

The player checks at every edge that the time and the inputs are those recorded. If they are not, the run is void.
"""

from functools import lru_cache, partial
from itertools import pairwise
from pathlib import Path

from gatewright.checks.harness import MONITOR
from gatewright.core.record import Record
from gatewright.core.templates import render
from gatewright.hdl.benches.machine import Machine, find_machine
from gatewright.hdl.rewrite import Edit, rewrite

_TAPE = f"{MONITOR}_tape"  # a design cannot guess this name, so it cannot read the files
_FILES = (f"{_TAPE}.in", f"{_TAPE}.out")
_TIME_BITS = 64
_MOST_BYTES = 16 << 20
_SLOW_EDGE = 50e-6  # seconds; playing an edge back takes about a tenth of this


class Reel(Record, frozen=True):
    """What one run has in place of the machine, and the files that this reads."""

    original: str = ""
    text: str = ""
    files: dict[str, bytes] = {}

    def splice(self, harness: str) -> str:
        before, found, after = harness.rpartition(self.original) if self.original else ("", "", "")
        return f"{before}{self.text}{after}" if found else harness


class Tape:
    """One oracle's recording in this process. Threads may share it: each run holds on to the `reel` that it took."""

    def __init__(self, machine: Machine | None) -> None:
        self._machine = machine
        self.reel = _recorder(machine) if machine else Reel()

    def keep(self, reel: Reel, folder: Path, seconds: float) -> None:
        """Take the recording, if `reel` made one, from a whole run that took `seconds`."""
        if reel.files or not reel.original or not self._machine:
            return
        paths = [folder / name for name in _FILES]
        usable = all(path.is_file() and 0 < path.stat().st_size < _MOST_BYTES for path in paths)
        files = {path.name: path.read_bytes() for path in paths} if usable else dict.fromkeys(_FILES, b"")
        seen, shown = (content.split() for content in files.values())
        times = [b"0" * _TIME_BITS, *(line[:_TIME_BITS] for line in seen)]
        # Outputs are noted once a time step, and at time 0 the other processes may not have settled.
        if usable and len(seen) == len(shown) < seconds / _SLOW_EDGE and all(a < b for a, b in pairwise(times)):
            self.reel = _player(self._machine, files, len(seen), (len(seen[0]), len(shown[0])))
        else:
            self.drop()

    def drop(self) -> None:
        self.reel = Reel()


@lru_cache(maxsize=16)
def tape_for(oracle: str) -> Tape:
    return Tape(find_machine(oracle))


def diverged(output: str) -> bool:
    return f"{_TAPE} diverged" in output


def _recorder(machine: Machine) -> Reel:
    part, (start, end) = partial(_part, machine, edges=0), machine.body
    edits = [
        Edit(machine.process, machine.process, part("declarations")),
        Edit(start, start, part("opening")),
        Edit(end, end, " end "),
    ]
    return Reel(machine.text, rewrite(machine.text, edits))


def _player(machine: Machine, files: dict[str, bytes], edges: int, widths: tuple[int, int]) -> Reel:
    part = partial(_part, machine, edges=edges, widths=widths)
    edits = [
        Edit(machine.process, machine.process, part("declarations")),
        Edit(*machine.body, part("player")),
        *(Edit(*helper, "") for helper in machine.helpers),
    ]
    return Reel(machine.text, rewrite(machine.text, edits), files)


def _part(machine: Machine, part: str, **values: object) -> str:
    ports = {"inputs": machine.inputs, "outputs": machine.outputs}
    return " " + render("checks/templates/tape.sv.j2", tape=_TAPE, part=part, **ports, **values).replace("\n", " ")
