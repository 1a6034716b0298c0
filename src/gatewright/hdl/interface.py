"""A module's ports and parameters."""

from typing import Literal

from pyslang import LiteralBase, SVInt
from pyslang.ast import ArgumentDirection, SymbolKind

from gatewright.core.contract import Parameters
from gatewright.core.record import Record
from gatewright.hdl.elaborate import Elaboration
from gatewright.hdl.syntax import Node, outline, specialise

Direction = Literal["input", "output", "inout"]

_DIRECTIONS: dict[ArgumentDirection, Direction] = {ArgumentDirection.In: "input", ArgumentDirection.Out: "output"}


class Port(Record, frozen=True):
    name: str
    direction: Direction
    width: int  # 0 if it is not a vector of bits: an interface, an unpacked array or a real
    signed: bool = False


class Interface(Record, frozen=True):
    """A module under one set of parameters."""

    name: str
    ports: tuple[Port, ...]
    parameters: Parameters  # all that can be overridden, with the values in force
    overridden: tuple[str, ...] = ()

    @property
    def overrides(self) -> Parameters:
        return {name: self.parameters[name] for name in self.overridden}


def top_of(text: str, preferred: str | None = None) -> str | None:
    """`preferred` if `text` declares it, else the one module that no other instantiates, if there is just one."""
    found = outline(text)
    if preferred in found.modules:
        return preferred
    return found.roots[0] if len(found.roots) == 1 else None


def interface(text: str, module: str, parameters: Parameters = {}) -> Interface | None:  # noqa: B006
    """None if there is no such module, or it lacks one of `parameters`."""
    try:
        design = Elaboration(specialise(text, module, parameters), [module])
    except KeyError:
        return None
    return next(map(interface_of, design.root.topInstances), None)


def interface_of(instance: Node) -> Interface:
    parameters = [symbol for symbol in instance.body.parameters if not symbol.isLocalParam]
    return Interface(
        name=instance.definition.name,
        ports=tuple(map(_port, instance.body.portList)),
        parameters={symbol.name: _written(symbol) for symbol in parameters},
        overridden=tuple(symbol.name for symbol in parameters if symbol.isOverridden),
    )


def differences(found: Interface, wanted: Interface) -> list[str]:
    """How the ports differ, one sentence each. Their order is left to the testbench."""
    have, want = ({port.name: port for port in side.ports} for side in (found, wanted))
    said = [f"port '{name}' is missing" for name in want if name not in have]
    for name, port in have.items():
        if name not in want:
            said.append(f"port '{name}' is not expected")
        elif port.direction != want[name].direction:
            said.append(f"port '{name}' is an {port.direction} but should be an {want[name].direction}")
        elif port.width != want[name].width:
            said.append(f"port '{name}' has width {port.width} but should have {want[name].width}")
    return said


def describe(parameters: Parameters) -> str:
    return ", ".join(f"{name}={value}" for name, value in parameters.items()) or "the default parameters"


def _port(symbol: Node) -> Port:
    if symbol.kind == SymbolKind.InterfacePort:
        return Port(symbol.name, "inout", 0)
    width = symbol.type.bitWidth if symbol.type.isIntegral else 0
    return Port(symbol.name, _DIRECTIONS.get(symbol.direction, "inout"), width, symbol.type.isSigned)


def _written(parameter: Node) -> str:
    if parameter.kind == SymbolKind.Parameter:
        return _literal(parameter.value.value)
    kind = parameter.targetType.type
    if not kind.isIntegral:
        return str(kind.canonicalType)
    return f"{'logic' if kind.isFourState else 'bit'} {'signed ' * kind.isSigned}[{kind.bitWidth - 1}:0]"


def _literal(value: object) -> str:
    match value:
        case SVInt() if value.hasUnknown:
            return value.toString(LiteralBase.Binary, True)
        case SVInt() if value.bitWidth == 32 and value.isSigned:
            return str(int(value))
        case SVInt():
            return value.toString(LiteralBase.Decimal if value.bitWidth <= 32 else LiteralBase.Hex, True)
        case str():
            return '"' + "".join(c if c.isascii() and c.isalnum() else f"\\{ord(c) & 255:03o}" for c in value) + '"'
        case list():
            return "'{" + ", ".join(_literal(element.value) for element in value) + "}"
        case _:
            return repr(value)
