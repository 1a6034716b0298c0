"""Rows as JUnit XML: a test suite for each problem, and a test case for each sample."""

import re
from collections import Counter
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from gatewright.bench.tally import Row
from gatewright.core.evidence import Status

_TAGS = {Status.FAIL: "failure", Status.NOT_RUN: "skipped"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def junit(rows: Sequence[Row]) -> bytes:
    root, suites = Element("testsuites"), dict[str, Element]()
    for row in rows:
        if row.task_id not in suites:
            suites[row.task_id] = SubElement(root, "testsuite", name=row.task_id)
        case = SubElement(suites[row.task_id], "testcase", classname=row.task_id, name=f"sample {row.sample}")
        if row.status is not Status.PASS:
            SubElement(case, _TAGS.get(row.status, "error"), type=row.reason or "", message=row.summary)
    for group in (root, *suites.values()):
        tags = Counter(element.tag for element in group.iter())
        for name, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
            group.set(name, str(tags[tag]))
    indent(root)
    return _NOT_XML.sub(" ", tostring(root, encoding="unicode")).encode() + b"\n"
