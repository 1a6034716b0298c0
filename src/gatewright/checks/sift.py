"""Try many edits of a design against what a reference did at its ports. It only sifts: nothing passes here."""

import re
from collections.abc import Mapping

from msgspec import json
from pyslang.parsing import TokenKind
from pyslang.syntax import SyntaxKind

from gatewright.checks.base import Check
from gatewright.checks.compare.bench import STEP_NS, Subject, starts
from gatewright.checks.compare.drive import Drive, pins
from gatewright.checks.compare.pair import Pair
from gatewright.checks.compare.stimulus import stimulus
from gatewright.checks.netlist import specialised
from gatewright.core.contract import InputRules, Parameters
from gatewright.core.evidence import Evidence, Limits, Status
from gatewright.core.record import Record, replace
from gatewright.core.source import Code
from gatewright.core.templates import render
from gatewright.hdl.editing.splice import splice
from gatewright.hdl.guard import guard
from gatewright.hdl.interface import interface
from gatewright.hdl.lex import tokens
from gatewright.hdl.rewrite import Edit, rewrite
from gatewright.hdl.scrutiny.hazards import without_temporal_assertions
from gatewright.hdl.syntax import MODULES, find, outline, parse, tokens_of
from gatewright.hdl.unit import REFERENCE, SourceError, join
from gatewright.tools import icarus, yosys
from gatewright.tools.install import Package
from gatewright.tools.process import scratch

_ANSWER = "answer.json"
_MOST_ROWS, _WORK = 800, 2_000_000  # random steps, and steps times gates
_STALL_SECONDS = 0.2
_COPY = re.compile(r"^copy(\d+)\.sv:\d+: (?!warning)", re.MULTILINE)


class Exam(Record, frozen=True):
    """Inputs, and the outputs that they call for. An x asks for nothing."""

    drive: Drive
    rows: tuple[int, ...]
    expected: tuple[str, ...]


class SetExam(Check, frozen=True):
    """Run the reference on the rows of `lead`, and then on random ones."""

    stage = "exam"

    reference: Code
    top: str
    parameters: Parameters
    rules: InputRules
    seed: int
    lead: tuple[str, ...]  # in binary

    def packages(self) -> tuple[Package, ...]:
        return (icarus.PACKAGE, yosys.PACKAGE)

    def run(self, limits: Limits) -> Evidence:
        ports = interface(self.reference.text, self.top, self.parameters)
        assert ports
        code = replace(self.reference, text=specialised(self.reference.text, self.top, self.parameters))
        subject = Subject(code, self.top, REFERENCE)
        pair = Pair(subject, subject, ports, self.rules, limits)
        rows = [int(row or "0", 2) for row in self.lead]
        rows += [row & ~pair.drive.clock_mask for row in rows[-1:] if row & pair.drive.clock_mask]
        trial = pair.simulate([*rows, *stimulus(pair.drive, self.seed, max(32, min(_MOST_ROWS, _WORK // pair.size)))])
        expected = tuple(row.replace("z", "x") for row in pair.meant(trial.rows, trial.expected.rows))
        if not expected:
            return self.evidence(Status.UNKNOWN, "the reference did not run")
        answer = Exam(pair.drive, tuple(trial.rows[: len(expected)]), expected)
        return self.evidence(Status.PASS, f"{len(expected)} steps", artifacts={_ANSWER: json.encode(answer).decode()})


def exam_in(evidence: Evidence) -> Exam | None:
    return json.decode(text, type=Exam) if (text := evidence.artifacts.get(_ANSWER)) else None


class Sift(Check, frozen=True):
    """Every edited copy is built into one program, and they run in turn.

    A copy is dropped unless it beats the design at the design's first wrong step, so most run only a few steps.
    """

    stage = "sift"

    design: Code
    top: str
    parameters: Parameters
    power_up: dict[str, str]
    exam: Exam
    edits: tuple[Edit, ...]

    def packages(self) -> tuple[Package, ...]:
        return (icarus.PACKAGE,)

    def run(self, limits: Limits) -> Evidence:
        wrong = self._wrong_bits(limits)
        if not wrong.get(0):
            return self.evidence(Status.UNKNOWN, "the design does not run here, or does not fail")
        shares = [wrong[copy] / wrong[0] if copy in wrong else None for copy in range(1, len(self.edits) + 1)]
        return self.evidence(Status.PASS, f"{len(shares)} edits", artifacts={_ANSWER: json.encode(shares).decode()})

    def _wrong_bits(self, limits: Limits) -> dict[int, int]:
        """For each copy that was not dropped. Copy 0 is the design itself."""
        shared, exam = _global_names(self.design.text), self.exam
        texts = (splice(self.design.text, edits) for edits in ([], *([edit] for edit in self.edits)))
        copies = {number: copy for number, text in enumerate(texts) if (copy := _copy(text, shared, number))}
        rows = "".join(f"{row:x}\n" for row in exam.rows)
        with scratch(
            {**self.design.data, "gatewright.hex": rows, "gatewright.bin": "\n".join(exam.expected)}
        ) as folder:
            while 0 in copies:
                built = icarus.compile_text(folder, self._program(copies, shared), ["gatewright_screen"], limits)
                if built.limit:
                    return {}
                if built.ok:
                    break
                # A message that names no copy is about a connection, or a crash; halving loses few good edits.
                for number in {int(each) for each in _COPY.findall(built.output)} or list(copies)[len(copies) // 2 :]:
                    copies.pop(number, None)
            wrong: dict[int, int] = {}
            order, turn = list(copies), 1
            while 0 in copies and (turn < len(order) or not wrong):
                done = icarus.simulate(
                    folder, replace(limits, stall=_STALL_SECONDS), plusargs=[f"gatewright_from={turn}"]
                )
                seen = folder / "gatewright.txt"
                results = (
                    [tuple(map(int, line.split())) for line in seen.read_text().splitlines()] if seen.exists() else []
                )
                if not results or not results[0][1]:
                    break
                wrong |= {order[at]: count for at, count in results if count >= 0}
                if done.limit and icarus.STALLED not in done.limit:
                    break
                turn += len(results)  # past the copy that hung
        return wrong

    def _program(self, copies: Mapping[int, str], shared: frozenset[str]) -> str:
        drive = self.exam.drive
        bench = render(
            "checks/templates/sift.sv.j2",
            screen=self,
            drive=drive,
            copies=list(copies),
            name=lambda word, number: _renamed(word, shared, number),
            widths=(max(1, len(pins(drive.inputs))), len(pins(drive.outputs))),
            starts=starts(drive),
            step_ns=STEP_NS,
        )
        parts = ("`resetall\n`timescale 1ns/1ps\n" + join({f"copy{n}.sv": text}) for n, text in copies.items())
        return "".join(parts) + join({"screen.sv": bench})


def shares_in(evidence: Evidence) -> list[float | None] | None:
    """For each edit, its wrong bits as a share of the design's, or None if it was dropped."""
    return json.decode(text, type=list[float | None]) if (text := evidence.artifacts.get(_ANSWER)) else None


def _global_names(text: str) -> frozenset[str]:
    """All that two copies would both declare, and perhaps more: a name that is changed everywhere does no harm."""
    tree = parse(text)
    members = (member for unit in find(tree.root, SyntaxKind.CompilationUnit) for member in unit.members)
    outside = (token for member in members if member.kind not in MODULES for token in tokens_of(text, member))
    return frozenset(outline(text).declared).union(each.name for each in outside if each.kind is TokenKind.Identifier)


def _renamed(word: str, shared: frozenset[str], number: int) -> str:
    return f"\\{word}_copy{number} " if word in shared else f"\\{word} "


def _copy(text: str, shared: frozenset[str], number: int) -> str | None:
    try:
        text = guard(without_temporal_assertions(text)[0]) if "$" in text or "assert" in text else text
    except SourceError:
        return None
    named = (token for token in tokens(text) if token.text.removeprefix("\\") in shared)
    return rewrite(text, [Edit(token.start, token.end, _renamed(token.name, shared, number)) for token in named])
