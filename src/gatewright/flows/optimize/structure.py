"""What a rewrite must keep although no comparison of outputs would miss it."""

from collections.abc import Iterator, Sequence

from pyslang.ast import ExpressionKind

from gatewright.checks.crossings import Clocking
from gatewright.checks.netlist import specialised
from gatewright.core.contract import Parameters
from gatewright.core.record import replace
from gatewright.core.source import Code, Source
from gatewright.core.templates import render
from gatewright.hdl.editing.modules import constants_in, modules_in
from gatewright.hdl.elaborate import Elaboration
from gatewright.hdl.interface import Interface, differences, interface
from gatewright.hdl.lex import tokens, words
from gatewright.hdl.scrutiny.races import races
from gatewright.hdl.syntax import Node, find

WATCHED = "gatewright_watched"


def interface_changes(old: Interface, new: Interface | None) -> Iterator[str]:
    if new is None:
        yield "it lacks a parameter"
        return
    yield from differences(new, old)
    if new.ports != old.ports:
        yield "its ports differ in order or signedness"
    for name in [*old.parameters, *new.parameters]:
        before, after = old.parameters.get(name), new.parameters.get(name)
        if before != after:
            yield f"parameter {name} is {after or 'missing'} but was {before or 'not there'}"
    if list(new.parameters) != list(old.parameters):
        yield "its parameters are in another order"


def clocking_changes(old: Clocking, new: Clocking) -> Iterator[str]:
    before, after = ([replace(each, line=None) for each in side.crossings] for side in (old, new))
    yield from (f"it must stay so that {each}" for each in before if each not in after)
    yield from (f"it is new that {each}" for each in after if each not in before and each.source_clock)
    yield from (f"it adds registers on {edge}" for edge in new.edges if edge not in old.edges)
    for port in dict.fromkeys(each.source for each in before):
        if new.resets.get(port, 0) > old.resets.get(port, 0):
            yield f"it resets more registers straight from '{port}', which has a synchroniser"
    if new.derived > old.derived:
        yield "it makes a clock or an asynchronous reset from logic"
    if new.latches > old.latches:
        yield "it adds a latch"
    if new.initialised and not old.initialised:
        yield "it adds an initial value, which a chip does not have"


def other_changes(old: str, new: str, module: str) -> Iterator[str]:
    """In preprocessed text, where a macro that `module` defines shows in those after it."""
    before, after = (
        {name: [token.text for token in tokens(each)] for name, each in modules_in(text).items()} for text in (old, new)
    )
    changed = (name for name in before if name != module and after.get(name, before[name]) != before[name])
    yield from (f"it also changes the module '{name}'" for name in changed)


def dropped_constants(old: Sequence[Source], new: Sequence[Source], shared: str) -> Iterator[str]:
    """`shared` is the text of the packages and headers, whose values may change while the design does not."""
    before, after = (
        {word for source in side for each in modules_in(source.text).values() for word in words(each)}
        for side in (old, new)
    )
    yield from (f"it drops every use of {name}" for name in sorted(constants_in(shared) & before - after))


def new_races(old: Elaboration, new: Elaboration) -> Iterator[str]:
    """A proof sees none with the logic that will read the outputs."""
    before, after = ({each.message for each in races(side, with_outputs=True)} for side in (old, new))
    yield from sorted(after - before) if len(after) > len(before) else ()


def is_reached_into(design: Elaboration, module: str) -> bool:
    def names_inside(scope: Node, instance: Node) -> int:
        names = (each.symbol.hierarchicalPath for each in find(scope, ExpressionKind.HierarchicalValue))
        return sum(name.startswith(f"{instance.hierarchicalPath}.") for name in names)

    instances = (each for each in design.instances if each.definition.name == module)
    return any(names_inside(design.root, each) > names_inside(each.body, each) for each in instances)


def senders(clocking: Clocking) -> dict[str, int]:
    """The registers that another clock reads, with their widths."""
    sources = (each.source for each in clocking.crossings if each.source_clock)
    return {name: clocking.widths[name] for name in sources if name in clocking.widths}


def watched(design: Code, top: str, parameters: Parameters, registers: dict[str, int]) -> Code:
    """The module `WATCHED` shows `registers` too: binary pointers for Gray ones change no output and no structure."""
    text = specialised(design.text, top, parameters)
    found = interface(text, top)
    assert found
    values = {"name": WATCHED, "top": top, "ports": found.ports, "registers": registers}
    return replace(design, text=text + render("flows/optimize/templates/watched.sv.j2", **values))
