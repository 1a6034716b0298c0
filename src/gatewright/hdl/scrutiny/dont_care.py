"""Tell the x that an author wrote as a value from those that tools make up, and ready a text for a proof."""

from collections import Counter

from pyslang.parsing import TokenKind
from pyslang.syntax import SyntaxKind

from gatewright.hdl.influence import flows, reached
from gatewright.hdl.lex import tokens
from gatewright.hdl.rewrite import Edit, rewrite
from gatewright.hdl.syntax import SUBROUTINES, Node, ancestors, find, names_in, parse, span

_LITERALS = (SyntaxKind.IntegerVectorExpression, SyntaxKind.UnbasedUnsizedLiteralExpression)
_MATCHING = (
    *(SyntaxKind.CaseEqualityExpression, SyntaxKind.CaseInequalityExpression, SyntaxKind.InsideExpression),
    *(SyntaxKind.WildcardEqualityExpression, SyntaxKind.WildcardInequalityExpression),
)
_NOT_A_VALUE = (
    *_MATCHING,
    *(SyntaxKind.EqualityExpression, SyntaxKind.InequalityExpression, SyntaxKind.ConditionalPredicate),
    *(SyntaxKind.InitialBlock, SyntaxKind.EnumType),
)
_ASSIGNMENTS = (SyntaxKind.AssignmentExpression, SyntaxKind.NonblockingAssignmentExpression)
_DECLARATIONS = (SyntaxKind.NetDeclaration, SyntaxKind.ParameterDeclaration)
_HINTS = (TokenKind.UniqueKeyword, TokenKind.Unique0Keyword, TokenKind.PriorityKeyword)
_COMBINATIONAL = (TokenKind.AlwaysCombKeyword, TokenKind.AlwaysLatchKeyword)


def fill_dont_cares(text: str) -> list[str]:
    """The text with 0 for each x that is assigned as a value, and the text with 1; or just the text, if it has none.

    An x in a pattern, a comparison or an initial value is no don't-care, and stays. So does one that can reach a
    test which gives x a meaning, such as the selector of a `casex`.
    """
    tree = parse(text)
    literals = [(node, _bits(node)) for node in find(tree.root, *_LITERALS) if "x" in text[slice(*span(node))].lower()]
    patterns = find(tree.root, *_MATCHING) if literals else []
    if literals:
        patterns += [each for item in find(tree.root, SyntaxKind.StandardCaseItem) for each in item.expressions]
        for declaration in find(tree.root, SyntaxKind.ParameterDeclaration):  # one may be built into a pattern
            patterns += find(declaration, SyntaxKind.EqualsValueClause)
    matched = {name for node in patterns if hasattr(node, "sourceRange") for name in names_in(text, node)}
    values = [(node, bits) for node, bits in literals if _is_value(text, node, matched)]
    if values and (testing := _tests_for_x(text, tree.root)):
        found = flows(text, tree.root)
        values = [(node, bits) for node, bits in values if testing.isdisjoint(reached(found, _written(text, node)))]
    if not values:
        return [text]
    return [rewrite(text, (Edit(*span(node), bits.replace("x", fill)) for node, bits in values)) for fill in "01"]


def as_simulated(text: str, *, keep_hints: bool) -> str:
    """Leave out the attributes, which only a synthesiser obeys, and let an incomplete `always_comb` be a latch.

    With `keep_hints`, `unique` and `priority` stay, so that a case that breaks their promise gives x.
    """
    tree = parse(text)
    edits = [Edit(*span(node), " ") for node in find(tree.root, SyntaxKind.AttributeInstance)]
    edits += [Edit(token.start, token.end, "always @* ") for token in tokens(text) if token.kind in _COMBINATIONAL]
    return rewrite(text, edits) if keep_hints else without_hints(rewrite(text, edits))


def without_hints(text: str) -> str:
    return rewrite(text, [Edit(token.start, token.end, " ") for token in tokens(text) if token.kind in _HINTS])


def as_synthesised(text: str) -> str:
    """With `full_case` and `parallel_case` spelt as `priority` and `unique`, which make the same promises."""
    tree, edits = parse(text), []
    for case in find(tree.root, SyntaxKind.CaseStatement):
        said = {each.name.valueText for group in case.attributes for each in find(group, SyntaxKind.AttributeSpec)}
        hint = case.uniqueOrPriority.rawText
        full = "full_case" in said or hint in ("unique", "priority")
        parallel = "parallel_case" in said or hint in ("unique", "unique0")
        if full or parallel:
            start = (case.uniqueOrPriority if hint else case.caseKeyword).location.offset
            edits.append(Edit(start, case.caseKeyword.location.offset, " unique " if parallel else " priority "))
        if parallel and not full and all(item.kind != SyntaxKind.DefaultCaseItem for item in case.items):
            edits.append(Edit(end := case.endcase.location.offset, end, " default: ; "))  # Yosys ignores `unique0`
    return as_simulated(rewrite(text, edits), keep_hints=True)


def attributed_cases(text: str) -> Counter[tuple[str, ...]]:
    """The tokens of each case that has attributes, without its statements."""
    tree, found = parse(text), Counter[tuple[str, ...]]()
    for case in (each for each in find(tree.root, SyntaxKind.CaseStatement) if len(each.attributes)):
        heads = [(span(case)[0], span(case.expr)[1])]
        heads += [(span(item)[0], span(getattr(item, "clause", item))[0]) for item in case.items]
        found[tuple(token.text for start, end in heads for token in tokens(text[start:end]))] += 1
    return found


def writes_z(text: str) -> bool:
    """Whether a z is used other than as a wildcard in a case item."""
    tree = parse(text)
    items = [each for item in find(tree.root, SyntaxKind.StandardCaseItem) for each in item.expressions]
    wildcards = {span(each) for each in items if each.kind in _LITERALS}
    return any("z" in _bits(node) and span(node) not in wildcards for node in find(tree.root, *_LITERALS))


def unknown_items(text: str) -> list[int]:
    """Where a case item has an x or z that is no wildcard."""
    tree, exact = parse(text), {"case": "xz", "casez": "x", "casex": ""}
    return [
        span(literal)[0]
        for item in find(tree.root, SyntaxKind.StandardCaseItem)
        if item.parent.kind == SyntaxKind.CaseStatement and not item.parent.matchesOrInside.rawText
        for expression in item.expressions
        if hasattr(expression, "sourceRange")
        for literal in find(expression, *_LITERALS)
        if any(digit in _bits(literal) for digit in exact[item.parent.caseKeyword.rawText])
    ]


def _bits(literal: Node) -> str:
    if literal.kind == SyntaxKind.UnbasedUnsizedLiteralExpression:
        return str(literal.literal.rawText).lower()
    value = literal.value.value
    digits = "".join(str(value[place]) for place in reversed(range(value.bitWidth)))
    if not literal.size.rawText and not digits.lower().strip("x"):  # it fills a word of any width
        return "'x"
    return f"{value.bitWidth}'{'s' * value.isSigned}b{digits}".lower()


def _is_value(text: str, literal: Node, matched: set[str]) -> bool:
    above = list(ancestors(literal))
    if any(node.kind in _NOT_A_VALUE for node in above):
        return False
    for node in above:
        if node.kind in _ASSIGNMENTS:
            return matched.isdisjoint(names_in(text, node.left))
        if node.kind == SyntaxKind.Declarator:
            return node.parent.kind in _DECLARATIONS and node.name.valueText not in matched
        if node.kind in (SyntaxKind.ReturnStatement, SyntaxKind.NamedPortConnection, SyntaxKind.OrderedPortConnection):
            return True
    return False


def _tests_for_x(text: str, root: Node) -> set[str]:
    tests = [node.expr for node in find(root, SyntaxKind.CaseStatement) if node.caseKeyword.rawText == "casex"]
    tests += find(root, SyntaxKind.CaseEqualityExpression, SyntaxKind.CaseInequalityExpression)
    tests += [
        node for node in find(root, SyntaxKind.InvocationExpression) if text.startswith("$isunknown", span(node)[0])
    ]
    return {name for node in tests for name in names_in(text, node)}


def _written(text: str, literal: Node) -> frozenset[str]:
    """The names through which a value is handed on."""
    for node in ancestors(literal):
        if node.kind in _ASSIGNMENTS:
            return names_in(text, node.left)
        if node.kind == SyntaxKind.Declarator:
            return frozenset([node.name.valueText])
        if node.kind in (SyntaxKind.HierarchyInstantiation, *SUBROUTINES):
            return names_in(text, node)
    return frozenset()
