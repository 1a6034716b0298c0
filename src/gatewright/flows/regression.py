"""The runs that a contract asks of its testbench: each named test, under each seed and parameter set."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import json

from gatewright.checks.preprocess import oracle_reach
from gatewright.checks.python_tests.gather import OPEN_PORTS, ROOT, TIMESCALE, PythonTests, holder
from gatewright.checks.simulate import CASES
from gatewright.core.contract import Contract, Parameters, Test
from gatewright.core.errors import InputError
from gatewright.core.evidence import Evidence, Status
from gatewright.core.record import Record, replace
from gatewright.core.source import Code
from gatewright.hdl.benches.seeding import seeded
from gatewright.hdl.files import read_data, secret_name
from gatewright.hdl.interface import describe, interface
from gatewright.hdl.syntax import outline, specialise
from gatewright.tools.icarus import PLUSARGS

_WORST_FIRST = (Status.ERROR, Status.FAIL, Status.INFRASTRUCTURE_ERROR, Status.UNKNOWN, Status.NOT_RUN, Status.PASS)


class TestRun(Record, frozen=True):
    """The testbench as one test runs it."""

    name: str | None
    code: Code
    bare: Code  # without the files that its plusargs name, for a design that could read those plusargs too
    files: frozenset[Path] = frozenset()
    parameters: Parameters = {}


def runs_of(contract: Contract, testbench: Code, python: PythonTests | None, top: str | None) -> list[TestRun]:
    """With `python`, `testbench` is the Verilog that the tests are given in place of the design, if there is any."""
    if not python and (odd := next((each for each in contract.tests if each.only or each.env), None)):
        raise InputError(f"test {odd.name}: 'only' and 'env' are for cocotb tests")
    texts = list(_under_parameters(contract, testbench.text, python, top))
    runs = []
    for test in contract.tests or [Test()]:
        for parameters, text in texts:
            data, seed = testbench.data, test.seed
            if python:
                root = outline(text).roots[0]
                data = data | python.data(root, top if root == ROOT else None, test)
                data |= {} if contract.header or contract.reference else {OPEN_PORTS: b""}
                seed = contract.seed if seed is None else seed
            name = " ".join(filter(None, [test.name, f"({describe(parameters)})" * (len(texts) > 1)]))
            code = Code(text if test.seed is None else seeded(text, test.seed), data)
            plusargs = [*test.plusargs, *[f"seed={seed}", f"SEED={seed}"] * (seed is not None)]
            runs.append(replace(_with_plusargs(contract, name or None, code, plusargs), parameters=parameters))
    return runs


def _under_parameters(
    contract: Contract, text: str, python: PythonTests | None, top: str | None
) -> Iterator[tuple[Parameters, str]]:
    """A Verilog testbench takes each set whose names are all parameters of its own."""
    if python and not text:
        assert top
        yield from ((each, holder(top, each, contract.timescale or TIMESCALE)) for each in contract.parameters or [{}])
        return
    taken = [
        (each, specialise(text, root, each))
        for each in contract.parameters
        for root in outline(text).roots
        if (found := interface(text, root)) and each.keys() <= found.parameters.keys()
    ]
    yield from taken or [({}, text)]


def _with_plusargs(contract: Contract, name: str | None, code: Code, plusargs: Sequence[str]) -> TestRun:
    def holding(words: Sequence[str], data: dict[str, bytes]) -> Code:
        return replace(code, data=code.data | data | {PLUSARGS: "\n".join(words).encode()}) if words else code

    reach, shared = oracle_reach(contract, contract.testbench), {Path(each).resolve() for each in contract.data}
    words, data, files = [], {}, set()
    for word in plusargs:
        key, _, value = word.partition("=")
        path = reach.resolve(value) if "." in value else None
        if path and reach.allows(path) and not (path in shared and value in code.data):
            secret = secret_name(content := read_data(path), len(os.fsencode(value)))
            word, data[secret] = f"{key}={secret}", content
            files.add(path)
        words.append(word)
    return TestRun(name, holding(words, data), holding(plusargs, {}), frozenset(files))


def worst(found: Sequence[Evidence]) -> int:
    """The place of the first of those with the gravest status."""
    return min(range(len(found)), key=lambda index: _WORST_FIRST.index(found[index].status))


def summed_up(runs: Sequence[TestRun], found: Sequence[Evidence]) -> tuple[Evidence, list[Evidence]]:
    """The verdict on all the runs, and an entry for each test. The entry that decided comes first."""
    named = [_named(each, run.name) for run, each in zip(runs, found, strict=True)]
    verdict = named.pop(worst(named))
    entries = [*_cases(verdict), *(case for each in named for case in _cases(each))]
    if verdict.status is Status.PASS and named:
        verdict = replace(verdict, summary=f"the testbench passes in all {len(runs)} runs")
    elif verdict.name:
        others = sum(each.status is not Status.PASS for each in named)
        more = f"; {others} more of the {len(runs)} runs did not pass" * bool(others)
        verdict = replace(verdict, summary=f"{verdict.name}: {verdict.summary}{more}")
    logs = {file: text for file, text in verdict.artifacts.items() if file != CASES}
    return replace(verdict, name=None, artifacts=logs), entries


def _named(found: Evidence, name: str | None) -> Evidence:
    """Each run's logs get a file of their own."""
    if name is None:
        return found
    stem = "".join(each if each.isalnum() or each in "=.-" else "_" for each in name)[:120]
    logs = {file if file == CASES else f"tests/{stem}.{file}": text for file, text in found.artifacts.items()}
    return replace(found, name=name, artifacts=logs)


def _cases(found: Evidence) -> list[Evidence]:
    """A run of cocotb has an entry for each of its tests. The worst of them keeps the run's logs and warnings."""
    if CASES in found.artifacts:
        cases = json.decode(found.artifacts[CASES], type=list[Evidence])
        logs = {file: text for file, text in found.artifacts.items() if file != CASES}
        first = replace(cases.pop(worst(cases)), artifacts=logs, diagnostics=found.diagnostics, seconds=found.seconds)
        shared = {"engine": found.engine, "toolchain": found.toolchain}
        return [
            replace(each, name=": ".join(filter(None, [found.name, each.name])), **shared) for each in (first, *cases)
        ]
    return [found]
