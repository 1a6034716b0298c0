"""Find the statements of a testbench that check a named requirement."""

import re
from collections.abc import Iterable

from pyslang.parsing import TokenKind
from pyslang.syntax import SyntaxKind

from gatewright.hdl.benches.reports import Role, callee, condition_of, find_reports
from gatewright.hdl.benches.testbench import read_testbench
from gatewright.hdl.editing.scope import Span
from gatewright.hdl.influence import reached
from gatewright.hdl.syntax import SUBROUTINES, Node, ancestors, find, names_in, parse, span, subroutine_name, tokens_of


def checks_of(testbench: str, requirements: Iterable[str], outputs: frozenset[str]) -> dict[Span, str]:
    """Each check that reads the design's `outputs`, or call of a task with one, and the requirement that it names.

    Only the first name counts, or one check could claim them all.
    """
    tree, names = parse(testbench), sorted(requirements, key=len, reverse=True)
    if not names:
        return {}
    pattern = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, names))})(?!\w|\.\d)")
    telling = reached(read_testbench(testbench).flows, outputs)
    sites, tasks = list[tuple[Node, Node]](), set[str]()
    for report in find_reports(testbench, tree.root, frozenset(), set()):
        if report.role in (Role.ALARM, Role.COMPLAINT) and report.check is not None:
            owners = {subroutine_name(up) for up in ancestors(report.check) if up.kind in SUBROUTINES}
            tasks |= owners
            if not telling.isdisjoint(names_in(testbench, condition_of(report.check)) | owners):
                sites.append((report.check, report.statement))
    for call in find(tree.root, SyntaxKind.ExpressionStatement):
        if callee(testbench, call) in tasks and not telling.isdisjoint(names_in(testbench, call)):
            sites.append((call, call))
    found: dict[Span, str] = {}
    for site, message in sites:
        said = " ".join(each.text for each in tokens_of(testbench, message) if each.kind is TokenKind.StringLiteral)
        if (named := pattern.search(said)) and site.kind.name.endswith("Statement"):
            found.setdefault(span(site), named[0])
    return found
