"""Rows as JUnit XML: a test suite for each problem, and a test case for each sample."""

from collections.abc import Sequence

from gatewright.bench.tally import Row
from gatewright.reports import junit as xml


def junit(rows: Sequence[Row]) -> bytes:
    return xml.junit(xml.Case(row.task_id, f"sample {row.sample}", row.status, row.summary, row.reason) for row in rows)
