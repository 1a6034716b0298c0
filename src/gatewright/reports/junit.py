"""Verdicts as JUnit XML, which CI services show as tests."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from gatewright.core.errors import InputError
from gatewright.core.evidence import Evidence, Result, Status

_TAGS = {Status.FAIL: "failure", Status.NOT_RUN: "skipped"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_EMPTY_OR_JUNIT = re.compile(rb"\Z|(<\?xml[^>]*>\s*)?<testsuite")


class Case(NamedTuple):
    suite: str
    name: str
    status: Status
    summary: str
    cause: str | None = None
    details: str = ""
    seconds: float = 0


def clear(path: Path) -> None:
    """Before any work, so that an earlier pass never stands for a run that was killed."""
    try:
        if path.is_file() and not _EMPTY_OR_JUNIT.match(path.read_bytes()):
            raise InputError(f"--junit: {path} exists and is no JUnit file; name another")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"")
    except OSError as error:
        raise InputError(f"--junit: {path}: {error.strerror}") from None


def junit(cases: Iterable[Case]) -> bytes:
    root, suites = Element("testsuites"), dict[str, Element]()
    for case in cases:
        if case.suite not in suites:
            suites[case.suite] = SubElement(root, "testsuite", name=case.suite)
        test = SubElement(suites[case.suite], "testcase", classname=case.suite, name=case.name)
        if case.seconds:
            test.set("time", f"{case.seconds:.3f}")
        if case.status is not Status.PASS:
            tag = _TAGS.get(case.status, "error")
            SubElement(test, tag, type=case.cause or case.status, message=case.summary).text = case.details
        elif case.details:
            SubElement(test, "system-out").text = case.details
    for group in (root, *suites.values()):
        tags = Counter(element.tag for element in group.iter())
        for name, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
            group.set(name, str(tags[tag]))
    indent(root)
    return _NOT_XML.sub(" ", tostring(root, encoding="unicode")).encode() + b"\n"


def cases_of(command: str, result: Result, details: str) -> Iterator[Case]:
    """One for each stage, and one for the verdict. Some case fails exactly when the command does."""
    suite = ".".join(filter(None, [command, getattr(result, "top", None)]))
    stages: Iterable[Evidence] = getattr(result, "evidence", ())
    seen = Counter[str]()
    for each in stages:
        seen[name := each.name or each.stage] += 1
        name += f" ({seen[name]})" * (seen[name] > 1)
        excused = result.status is Status.PASS and each.status is not Status.PASS
        lines = "\n".join([*map(str, each.diagnostics), *each.excerpt])
        yield Case(
            suite, name, Status.NOT_RUN if excused else each.status, each.summary, each.cause, lines, each.seconds
        )
    yield Case(suite, "verdict", result.status, result.summary, details=details)
