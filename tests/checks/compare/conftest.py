import pytest

from gatewright.checks.compare.check import Compare
from gatewright.core.evidence import Limits
from gatewright.core.input_rules import read_rules
from gatewright.core.source import Code


@pytest.fixture(scope="session")
def compare():
    """`compare(ports, design, reference)` takes the bodies of two modules, and rules written as options are."""

    def compare(ports, design, reference, *, parameters=None, proof=10, **rules):
        design, reference = (Code(f"module top ({ports});\n{body}\nendmodule\n") for body in (design, reference))
        check = Compare(design, "top", reference, "top", parameters or {}, read_rules(rules))
        return check.run(Limits(proof=proof))

    return compare
