"""Gather cocotb tests with the modules and data files that they name, so that they run with no access to the disk."""

import ast
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from gatewright.core.contract import Parameters, Test
from gatewright.core.errors import InputError
from gatewright.core.record import Record, digest
from gatewright.core.source import Source, read_source
from gatewright.core.templates import render
from gatewright.hdl.files import MAX_INCLUDED_FILES, Reach, read_data, secret_name, under_own_names
from gatewright.tools import cocotb, cocotb_vpi

ROOT, TIMESCALE = "gatewright_cocotb", "1ns/1ps"
OPEN_PORTS = ".open-ports"  # among a testbench's data, it says that nothing has stated the design's ports
LISTED = "(a folder)"  # among the signals that tests wrote, it says that they looked for files that they were not given
# So these say that a call of `_HOOK` followed an assert, and that the tests logged an error.
HELD, LOGGED = "(an assert held)", "(an error was logged)"

_HOOK = "gatewright_held"
_NO_JUDGES = {*sys.stdlib_module_names, "cocotb"}
_SELDOM_JUDGES = {"cocotb_tools", "cocotb_test", "pytest", "numpy"}  # and then by a name that `_may_judge` knows


class PythonTests(Record, frozen=True):
    modules: tuple[str, ...]
    folder: str  # a design that was not handed this name cannot guess it
    files: dict[str, bytes]
    private: frozenset[Path]
    has_shared: bool  # whether `--data` gave them files
    only_asserts: bool  # they have no other way to fail, so one of those must run

    def data(self, root: str, instance: str | None, test: Test) -> dict[str, bytes]:
        """All that a simulation's folder needs for one run. The tests are given `instance` of `root`, or `root`."""
        given = {
            "modules": self.modules,
            "folder": self.folder,
            "listed": None if self.has_shared else LISTED,
            "hook": _HOOK,
            "held": HELD,
            "logged": LOGGED,
            "only_asserts": self.only_asserts,
            "instance": instance,
            "only": test.only or "",
            "env": test.env,
            "written": cocotb_vpi.WRITTEN,
        }
        return self.files | {
            f"{cocotb_vpi.ENTRY}.py": render("checks/templates/cocotb_entry.py.j2", given=given).encode(),
            cocotb_vpi.LAUNCH: f"{root} {cocotb.version()} {cocotb_vpi.fingerprint()}".encode(),
        }


def is_python(source: Source) -> bool:
    return source.name.lower().endswith(".py")


def holder(top: str, parameters: Parameters, timescale: str) -> str:
    """A testbench that only instantiates the design, so that every check of a Verilog testbench serves for cocotb."""
    return render("checks/templates/cocotb_top.sv.j2", root=ROOT, top=top, parameters=parameters, timescale=timescale)


def gather_tests(sources: Sequence[Source], folders: Sequence[Path], shared: Sequence[Path]) -> PythonTests:
    """Modules and data are taken only from inside `folders`. The `shared` files keep their own names."""
    reach = Reach(tuple(folders), tuple(each.resolve() for each in folders))
    queue = {f"{Path(source.name).stem}.py": source for source in sources}
    if len(queue) < len(sources) or any("." in name[:-3] for name in queue):
        raise InputError("each file of cocotb tests needs a name of its own, with no dot before .py")
    modules, pending = tuple(name[:-3] for name in queue), list(queue)
    files: dict[str, bytes] = {}
    data: dict[str, bytes] = {}
    private, asserts, raises, libraries = set[Path](), False, False, set[str]()
    for name in pending:  # grows as imports are met
        source = queue[name]
        tree = _parsed(source)
        asserts |= bool(_asserts(tree))
        raises |= any(map(_may_judge, ast.walk(tree)))
        for module in _imports(tree, name):
            candidates = (f"{module}/__init__.py", f"{module}.py")
            found = next(((each, path) for each in candidates if (path := reach.resolve(each))), None)
            libraries |= {module} - _NO_JUDGES if not found and "/" not in module else set()
            if found and found[0] not in queue and len(queue) <= MAX_INCLUDED_FILES:
                queue[found[0]] = read_source(os.path.relpath(found[1]), may_be_empty=True)
                pending.append(found[0])
        hooked = _with_hooks(source.text, tree)
        files[name] = _with_data(hooked, ast.parse(hooked), reach, data, private)
        private.add(Path(source.path or source.name))
    if not (asserts or raises or libraries):
        raise InputError(
            f"{sources[0].name}: these tests check nothing: they hold no assert that can fail, and no raise"
        )
    folder, own = digest(files), under_own_names(shared, reach.search)
    inside = {f"{folder}/{name}": content for name, content in (own | data | files).items()}
    only_asserts = not raises and libraries <= _SELDOM_JUDGES
    return PythonTests(modules, folder, own | data | inside, frozenset(private), bool(shared), only_asserts)


def _parsed(source: Source) -> ast.Module:
    try:
        return ast.parse(source.text)
    except (SyntaxError, RecursionError) as error:
        raise InputError(f"{source.name}:{getattr(error, 'lineno', 1)}: {getattr(error, 'msg', error)}") from None


def _may_judge(node: ast.AST) -> bool:
    """Other than by an `assert` that holds in a good run, as `assert False` does not."""
    if isinstance(node, ast.Assert):
        return isinstance(node.test, ast.Constant) and not node.test.value
    called = node.func if isinstance(node, ast.Call) else None
    name = getattr(node, "attr", "") or getattr(called, "id", "")
    return isinstance(node, ast.Raise) or name.startswith("assert") or name in ("raises", "fail")


def _asserts(tree: ast.Module) -> list[ast.Assert]:
    """Those that can fail, as `assert (a == b, "message")` cannot."""
    return [node for node in ast.walk(tree) if isinstance(node, ast.Assert) and not isinstance(node.test, ast.Tuple)]


def _with_hooks(text: str, tree: ast.Module) -> str:
    lines = [line.encode() for line in text.split("\n")]
    for row, column in sorted(((each.end_lineno or 0, each.end_col_offset) for each in _asserts(tree)), reverse=True):
        lines[row - 1] = lines[row - 1][:column] + f"; {_HOOK}()".encode() + lines[row - 1][column:]
    return b"\n".join(lines).decode()


def _imports(tree: ast.Module, file: str) -> Iterator[str]:
    """As paths with no ending, each package before its modules."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            level, module = getattr(node, "level", 0), getattr(node, "module", None)
            base = [*(file.split("/")[:-level] if level else []), *(module.split(".") if module else [])]
            for parts in ([*base, *alias.name.split(".")] for alias in node.names):
                yield from ("/".join(parts[:count]) for count in range(1, len(parts) + 1))


def _with_data(text: str, tree: ast.Module, reach: Reach, data: dict[str, bytes], paths: set[Path]) -> bytes:
    """A string that names a file gets a secret name, since the design runs in the same folder."""
    lines = [line.encode() for line in text.split("\n")]
    pieces = {id(each) for node in ast.walk(tree) if isinstance(node, ast.JoinedStr) for each in node.values}
    strings = [node for node in ast.walk(tree) if isinstance(node, ast.Constant) and id(node) not in pieces]
    for node in sorted(strings, key=lambda node: -node.col_offset):
        named = isinstance(node.value, str) and "." in node.value and node.lineno == node.end_lineno
        path = reach.resolve(str(node.value)) if named and not str(node.value).startswith("/") else None
        if path and reach.allows(path) and path.suffix not in (".v", ".sv", ".py"):
            name = secret_name(content := read_data(path), 26) + "".join(filter(str.isascii, path.suffix))
            data[name], line = content, lines[node.lineno - 1]
            lines[node.lineno - 1] = line[: node.col_offset] + repr(name).encode() + line[node.end_col_offset :]
            paths.add(path)
    return b"\n".join(lines)
