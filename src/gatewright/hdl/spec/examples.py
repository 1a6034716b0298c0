"""Find the truth tables, waveforms, Karnaugh maps, state tables and worked examples in a specification."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product, takewhile

from gatewright.core.contract import Reset
from gatewright.core.example import Example, Vector, bits_of
from gatewright.hdl.interface import Port
from gatewright.hdl.spec.state_tables import transitions, walk

MOST_EXAMPLES = 16

_LONGEST_LINE, _MOST_FREE_BITS, _MOST_STEPS = 2000, 6, 5000
_TIME = ("time", "t", "step")
_CYCLE = ("cycle", "clock cycle", "#")
_ANY = re.compile(r"[x?*-]+|d\.?c\.?|don'?t[ -]care")
_SIGNAL = re.compile(r"([A-Za-z_]\w*)(?:\[\d+:\d+\])?")
_VALUE = r"(?:\d*'s?[bodh][\da-f_]+|0x[\da-f_]+|\d+)(?![\w']|\.\d)"
_YIELDS = r"\b(?:gives?|yields?|produces?|outputs?|returns?|results? in|then)\b|->|=>|→"

Ports = Mapping[str, Port]


def examples_in(spec: str, ports: Sequence[Port], clocks: Sequence[str], resets: Sequence[Reset] = ()) -> list[Example]:
    """Only what gives every input a value is taken: the rest could be read in more than one way."""
    named = {port.name: port for port in ports}
    if not all(port.width and port.direction != "inout" for port in ports):
        return []
    lines = [re.sub(r"^\s*(//+|>)|`|\*\*", "", line[:_LONGEST_LINE]).strip() for line in spec.splitlines()]
    rows = [_cells(line) for line in lines]
    found = {}
    for at, line in enumerate(lines):
        found[at] = _table(rows, at, named, clocks)
        if not found[at] and not clocks:
            found[at] = _karnaugh(lines, at, named) or list(_sentences(line, named))
    if len(clocks) == len(resets) == 1:
        data = {name: named[name].width for name in _inputs(named) if name not in (clocks[0], resets[0].name)}
        at, machine = transitions(lines, data, {port.name: port.width for port in ports if port.direction == "output"})
        if machine:
            found[at] = list(walk(machine, " ".join(lines), data, clocks[0], resets[0]))
    return [
        Example(f"line {at + 1} of the specification", tuple(steps[:_MOST_STEPS]))
        for at, steps in found.items()
        if any(bits.strip("x") for step in steps for bits in step.outputs.values())
    ][:MOST_EXAMPLES]


def reset_is_asynchronous(spec: str) -> bool | None:
    """None unless all that the specification says near the word "reset" points one way."""
    text = " ".join(spec.lower().split())

    def kinds(reach: int) -> set[bool]:
        return {
            bool(found[1]) != bool(found[2])
            for found in re.finditer(r"\b(not |non-?)?(a?)sync(?:hronous(?:ly)?)?\b", text)
            if re.search(r"reset|\brst", text[max(0, found.start() - reach) : found.end() + reach])
        }

    return kinds(40).pop() if kinds(40) and len(kinds(100)) == 1 else None


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.strip("|").split("|")] if "|" in line else line.split()


def _inputs(ports: Ports) -> list[str]:
    return [name for name, port in ports.items() if port.direction == "input"]


def _table(rows: Sequence[list[str]], at: int, ports: Ports, clocks: Sequence[str]) -> list[Vector]:
    """A column for each port. With a clock, it needs a column for that or one that counts cycles."""
    columns = {name: place for place, cell in enumerate(rows[at]) if (name := _port(cell, ports))}
    titles = [cell.lower() for cell in rows[at] if not _port(cell, ports)]
    by_cycle = len(clocks) == 1 and clocks[0] not in columns and any(title in _CYCLE for title in titles)
    if set(_inputs(ports)) - set(columns) - set(clocks if by_cycle else ()) or set(columns) <= set(_inputs(ports)):
        return []
    if clocks and not by_cycle and not any(title in _TIME for title in titles):
        return []
    below = takewhile(lambda row: len(row) == len(rows[at]), (rows[n] for n in range(at + 1, len(rows))))
    body = [row for row in below if not all(re.fullmatch(r":?[-=]{2,}:?|:-:", cell) for cell in row)]
    cells = {name: [row[place].lower() for row in body] for name, place in columns.items()}
    lettered = any(re.fullmatch(r"(?!0b[01]+$)\d*[a-f][\da-f]*", cell) for column in cells.values() for cell in column)
    values = {name: _column(column, ports[name].width, lettered) for name, column in cells.items()}
    timed, steps = bool(clocks) or any(title in _TIME for title in titles), list[Vector]()
    for row in zip(*values.values(), strict=True):
        bits = dict(zip(values, row, strict=True))
        given = {name: bits.pop(name) for name in _inputs(ports) if name in bits}
        if None in given.values():  # later rows may depend on this one
            break
        inputs, outputs = {k: v or "" for k, v in given.items()}, {k: v for k, v in bits.items() if v}
        if not timed:
            steps += [Vector(each, outputs) for each in _filled(inputs)]
            continue
        zeroed = {name: each.replace("x", "0") for name, each in inputs.items()}
        outputs = outputs if zeroed == inputs else {}
        if by_cycle:  # a row shows what a cycle's closing edge samples
            steps += [Vector(zeroed | {clocks[0]: "0"}, outputs), Vector(zeroed | {clocks[0]: "1"})]
        else:
            steps.append(Vector(zeroed, outputs))
    return steps


def _port(cell: str, ports: Ports) -> str | None:
    found = _SIGNAL.fullmatch(cell)
    if not found:
        return None
    return found[1] if found[1] in ports else next((name for name in ports if name.lower() == found[1].lower()), None)


def _column(cells: Sequence[str], width: int, lettered: bool) -> list[str | None]:
    """Bare numbers are binary if each has a digit for every bit, and hexadecimal if any in the table has a letter."""
    numbers = [cell for cell in cells if not _ANY.fullmatch(cell)]
    pattern = re.compile(rf"(?:\d*'b)?([01x?-]{{{width}}})")
    if all(map(pattern.fullmatch, numbers)):
        return [re.sub(r"[?-]", "x", cell[-width:]) if cell in numbers else "x" * width for cell in cells]
    return ["x" * width if _ANY.fullmatch(cell) else bits_of(cell, width, 16 if lettered else 10) for cell in cells]


def _filled(inputs: dict[str, str]) -> Iterator[dict[str, str]]:
    """Each value of the bits that do not matter or, if they are many, all 0 and all 1."""
    free = sum(bits.count("x") for bits in inputs.values())
    for choice in product("01", repeat=free) if free <= _MOST_FREE_BITS else ("0" * free, "1" * free):
        fill = iter(choice)
        yield {name: "".join(next(fill) if bit == "x" else bit for bit in bits) for name, bits in inputs.items()}


def _karnaugh(lines: Sequence[str], at: int, ports: Ports) -> list[Vector]:
    """The columns' variables stand on the line above, or after a slash in the corner."""
    corner, *labels = lines[at].replace("|", " ").split() or [""]
    outputs = [port for port in ports.values() if port.direction == "output"]
    if len(labels) < 2 or len(outputs) != 1 or outputs[0].width != 1 or any(each.strip("01") for each in labels):
        return []
    down, _, across = corner.replace("/", "\\").partition("\\")
    inputs = _inputs(ports)
    one = "|".join(map(re.escape, sorted(inputs, key=len, reverse=True)))
    variables = re.findall(one, f"{down} {across or lines[at - 1]}")
    if sorted(variables) != sorted(inputs) or any(ports[name].width != 1 for name in inputs):
        return []
    steps = []
    for line in lines[at + 1 : at + 66]:
        label, *cells = line.replace("|", " ").split() or [""]
        if label.startswith(("--", ":-")):
            continue
        if len(cells) != len(labels) or label.strip("01") or any(len(label + each) != len(inputs) for each in labels):
            break
        for column, cell in zip(labels, cells, strict=True):
            wanted = {outputs[0].name: cell} if cell in ("0", "1") else {}
            steps.append(Vector(dict(zip(variables, label + column, strict=True)), wanted))
    return steps


def _sentences(line: str, ports: Ports) -> Iterator[Vector]:
    """As in "a = 3 and b = 4 give sum = 7". The only input, or the only output, need not be named."""
    inputs = _inputs(ports)
    for sentence in re.split(r"[.;]\s", line):
        before, *after = re.split(_YIELDS, sentence, maxsplit=1)
        given = _values(before, inputs, ports, r"\binput\s+")
        wanted = _values("".join(after), [name for name in ports if name not in inputs], ports, r"^\s*")
        if inputs and len(given) == len(inputs) and wanted:
            yield Vector(given, wanted)


def _values(text: str, names: Sequence[str], ports: Ports, unnamed: str) -> dict[str, str]:
    values = {}
    for name in names:
        lead = rf"\b{re.escape(name)}\s*(?:==?|\bis\b)\s*" + f"|{unnamed}" * (len(names) == 1)
        found = re.findall(rf"(?:{lead})((?i:{_VALUE}))(?!\s*[-+*/^&|<>])", text)
        if len(found) == 1 and (bits := bits_of(found[0], ports[name].width)):
            values[name] = bits
    return values
