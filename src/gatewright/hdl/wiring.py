"""How a testbench and a reference are connected to a design."""

from itertools import pairwise

from pyslang.ast import ArgumentDirection, ExpressionKind, SymbolKind

from gatewright.core.contract import Parameters
from gatewright.core.record import Record, digest
from gatewright.hdl.elaborate import Elaboration
from gatewright.hdl.interface import interface, interface_of, top_of
from gatewright.hdl.lex import words
from gatewright.hdl.scrutiny.hazards import can_float
from gatewright.hdl.syntax import Node, find, outline

_known: dict[str, "Wiring"] = {}


class Use(Record, frozen=True):
    module: str
    parameters: Parameters


class Wiring(Record, frozen=True):
    uses: tuple[Use, ...]  # each module and parameter set once
    ports: frozenset[str]
    observed: frozenset[str]  # the testbench's names for the design's outputs and instances
    contested: tuple[str, ...]  # ports that are not inputs although the testbench drives them


def instantiates_reference(testbench: str, reference: str, top: str | None = None) -> bool:
    """Whether the testbench compares the two itself. A reference that is named as the design only stands in for it."""
    wanted, offered = set(outline(testbench).undefined), set(outline(reference).modules)
    return bool(wanted & offered) and bool(wanted - offered) and top not in offered


def wanted_modules(testbench: str, reference: str, top: str | None = None) -> tuple[str, ...]:
    """The modules that the testbench expects of a design."""
    supplied = outline(reference).declared if instantiates_reference(testbench, reference, top) else ()
    return tuple(name for name in outline(testbench).undefined if name not in supplied)


def reference_top(testbench: str, reference: str, top: str | None) -> str | None:
    """The module of the reference that corresponds to the design's `top`."""
    named = (name for name in (top, *outline(testbench).undefined) if name in outline(reference).modules)
    return top_of(reference, next(named, None))


def wiring(design: str, oracle: str) -> Wiring:
    """The answer depends only on the design's interface, which most candidates share."""
    modules = outline(oracle).undefined
    key = digest(oracle, [interface(design, module) for module in modules])
    if (found := _known.get(key)) is None:
        if len(_known) > 256:
            _known.clear()
        found = _known[key] = _wiring(design, oracle)
    return found


def _wiring(design: str, oracle: str) -> Wiring:
    whole = Elaboration(f"{design}\n{oracle}", outline(oracle).roots)
    ours = [each for each in whole.instances if each.definition.name in outline(oracle).undefined]
    uses, observed, contested = {}, set(), []
    for instance in ours:
        found = interface_of(instance)
        use = Use(found.name, found.parameters if "defparam" in words(oracle) else found.overrides)
        uses[digest(use)] = use
        observed.add(instance.arrayName)
        for connection in instance.portConnections:
            port = connection.port
            if port.kind == SymbolKind.Port and port.direction != ArgumentDirection.In and connection.expression:
                nets = [node.symbol for node in find(connection.expression, ExpressionKind.NamedValue)]
                members = find(connection.expression, ExpressionKind.HierarchicalValue)  # as of an interface
                observed.update(net.name for net in (*nets, *(node.symbol for node in members)))
                if not can_float(oracle) and any(_driven_twice(whole, net) for net in nets):
                    contested.append(port.name)
    defaults = tuple(
        Use(module, {}) for module in outline(oracle).undefined
    )  # if our parser cannot follow the testbench
    ports = frozenset(port.name for instance in ours for port in instance.body.portList)
    return Wiring(tuple(uses.values()) or defaults, ports, frozenset(observed), tuple(dict.fromkeys(contested)))


def _driven_twice(whole: Elaboration, net: Node) -> bool:
    if net.kind != SymbolKind.Net:
        return False
    spans = sorted(driver.bounds for driver in whole.analysis.getDrivers(net))
    return net.initializer is not None or any(a[1] >= b[0] for a, b in pairwise(spans))
