"""Turn sources into the one preprocessed text that every tool is given."""

import re
from collections.abc import Sequence
from pathlib import Path

from pyslang.parsing import TokenKind

from gatewright.checks.base import Check, Runner
from gatewright.core.contract import Contract
from gatewright.core.errors import BudgetError, InfrastructureError, InputError
from gatewright.core.evidence import Cause, Evidence, Limits, Status
from gatewright.core.record import Record, replace
from gatewright.core.source import MAX_FILE_BYTES, Code, Source, as_paths, read_source
from gatewright.hdl.files import Gathered, Reach, attach_data, gather
from gatewright.hdl.lex import tokens, without_half_characters
from gatewright.hdl.library import declared_in, files_for, with_packages_first, without_unused
from gatewright.hdl.syntax import outline, without_later_keywords
from gatewright.hdl.unit import KEPT_DIRECTIVES, SourceError, Unit, join, plain_unit
from gatewright.tools import icarus
from gatewright.tools.install import Package
from gatewright.tools.process import scratch

_DEFINES = "defines.sv"
_UNDECODED = r"\357\277\275"  # U+FFFD, as a unit spells it
_MESSAGES = (
    "$display",
    "$write",
    "$strobe",
    "$monitor",
    "$fdisplay",
    "$fwrite",
    "$info",
    "$warning",
    "$error",
    "$fatal",
)


class Loaded(Record, frozen=True):
    unit: Unit
    private: frozenset[Path]  # its modules' files and its data, but not the headers that a design may share


class Preprocess(Check, frozen=True):
    stage = "preprocess"

    files: dict[str, str]
    order: tuple[str, ...]

    def packages(self) -> tuple[Package, ...]:
        return (icarus.PACKAGE,)

    def run(self, limits: Limits) -> Evidence:
        with scratch(self.files) as folder:
            done = icarus.preprocess(folder, self.order, limits)
            if done.ok and not done.output:
                try:
                    text = read_source(folder / icarus.PREPROCESSED).text
                except InputError:
                    return self.evidence(Status.FAIL, f"its macros expand to more than {MAX_FILE_BYTES >> 20} MiB")
                return self.evidence(Status.PASS, "preprocessed", artifacts={"text": text})
        if done.limit:
            return self.evidence(Status.UNKNOWN, f"the preprocessor {done.limit}", cause=Cause.LIMIT)
        summary = done.output.strip() or "the preprocessor crashed, as it does on a macro that uses itself"
        return self.evidence(Status.FAIL, summary, diagnostics=icarus.diagnostics(done.output))


def load_oracle(
    checker: Runner, contract: Contract, sources: Sequence[Source], design: Sequence[Source] = ()
) -> Loaded:
    """The user's own testbench, reference or header. If it includes a file of `design`, that is left out."""
    try:
        return _load(checker, contract, sources, oracle_reach(contract, sources), design)
    except SourceError as error:
        raise InputError(str(error)) from None


def load_design(
    checker: Runner, contract: Contract, sources: Sequence[Source], oracle: frozenset[Path] = frozenset()
) -> Unit:
    """A design may read its own folders and the include folders, but none of the `oracle` files. Raises SourceError."""
    folders = [folder for source in sources for folder in source.folders]
    shared = [Path(name).resolve() for name in contract.data]
    inside = [*folders, *(Path(name).resolve() for name in contract.include_dirs if folders), *shared]
    reach = Reach(search_path(contract, sources), tuple(inside), oracle.difference(shared), _library_folders(contract))
    return _load(checker, contract, sources, reach).unit


def included_in(unit: Unit, given: Sequence[Source]) -> list[Source]:
    """The files that came into `unit` by `include, other than those `given` and a library's."""
    names = dict.fromkeys(each.file for each in unit.origins)
    known = {*(each.name for each in given), *unit.libraries}
    found = (read_source(name, may_be_empty=True) for name in names if name not in known and Path(name).is_file())
    return [each for each in found if all(each.path != other.path for other in given)]


def oracle_reach(contract: Contract, sources: Sequence[Source]) -> Reach:
    inside = tuple(map(Path, contract.bounds)) or None
    return Reach(search_path(contract, sources), inside, trusted=_library_folders(contract))


def _library_folders(contract: Contract) -> tuple[Path, ...]:
    paths = (Path(name).resolve() for name in contract.libraries.paths)
    return tuple(path if path.is_dir() else path.parent for path in paths)


def search_path(contract: Contract, sources: Sequence[Source]) -> tuple[Path, ...]:
    beside = [folder for source in sources for folder in source.folders]
    return (*beside, *map(Path, contract.include_dirs), Path(), *(Path(name).parent for name in contract.data))


def _load(
    checker: Runner, contract: Contract, sources: Sequence[Source], reach: Reach, design: Sequence[Source] = ()
) -> Loaded:
    """Library files are added until none is wanted. A testbench takes from them nothing that the `design` declares."""
    ahead = [each for each in contract.libraries.first if each not in sources]
    own = with_packages_first([*ahead, *sources])
    skip = frozenset(Path(file.path) for file in design if file.path)
    gathered = gather(own, reach, skip)
    unit, private = _unit(checker, contract, gathered, own), gathered.modules
    if contract.libraries.paths:
        elsewhere = {name for file in design for name in declared_in(file.text)}
        elsewhere |= {contract.top} if contract.top and sources[0] in contract.testbench else set()
        taken: list[Source] = []
        while more := [
            each
            for each in files_for(
                sorted(set(outline(unit.code.text).undefined) - elsewhere), contract.libraries, reach.never
            )
            if each not in (*own, *taken)
        ]:
            taken += more
            unit = _unit(checker, contract, gather([*own, *taken], reach, skip), [*own, *taken])
            first = min(each.start for each in unit.origins if each.file == taken[0].name)
            theirs = {each.file for each in unit.origins if each.start >= first}.difference(gathered.names.values())
            unit = Unit(Code(without_unused(unit.code.text, first, elsewhere)), unit.origins, frozenset(theirs))
    code, data_paths = attach_data(unit.code, reach, as_paths(contract.data))
    if any(each.path and each not in contract.testbench for each in sources):
        _require_known_characters(replace(unit, code=code))
    return Loaded(replace(unit, code=code), private | data_paths)


def _require_known_characters(unit: Unit) -> None:
    """All bytes that are not UTF-8 are read as one character. That serves a message, but not a value in a circuit."""
    in_message = False
    for token in tokens(text) if _UNDECODED in (text := unit.code.text) else ():
        in_message = token.text in _MESSAGES or (in_message and token.text != ";")
        if _UNDECODED in token.text and not in_message:
            file, line = unit.place(text.count("\n", 0, token.start) + 1)
            raise InputError(
                f"{file}:{line}: this string is not UTF-8, so its value is not known; use escapes, as in \\260"
            )


def _unit(checker: Runner, contract: Contract, gathered: Gathered, sources: Sequence[Source]) -> Unit:
    text = _expand(checker, contract.defines, gathered, len(sources))
    timescale = f"`timescale {contract.timescale}\n" if contract.timescale else ""
    unit = plain_unit(timescale + text, {**gathered.names, _DEFINES: "-D"})
    older = all(source.name.endswith(".v") for source in sources)
    return replace(unit, code=Code(without_later_keywords(unit.code.text))) if older else unit


def _expand(checker: Runner, defines: Sequence[str], gathered: Gathered, count: int) -> str:
    files = {name: f"{without_half_characters(text)}\n" for name, text in gathered.files.items()}
    defined = "".join(map(_define, defines))
    if not any(map(_uses_macros, files.values())):
        return join(files)
    order = (_DEFINES, *list(files)[:count])
    found = checker.one(Preprocess({**files, _DEFINES: defined}, order))
    if found.status is Status.PASS:
        return found.artifacts["text"] + "\n"
    if found.status is Status.INFRASTRUCTURE_ERROR:
        raise InfrastructureError(found.summary)
    if found.status is Status.UNKNOWN:
        raise BudgetError(found.summary)
    if not found.diagnostics:
        raise SourceError(found.summary.splitlines()[0])
    first = found.diagnostics[0]
    message, line = first.message.removesuffix(" (and assumed null) at this point."), first.line or 1
    file = (first.file or "").removeprefix("./")
    if missing := re.search(r"Include file (\S+) not found", message):
        name = gathered.names.get(missing[1], missing[1])
        message = f'cannot include "{name}": it is missing, part of the oracle, or outside the folders given with -I'
        line = files.get(file, "").partition(missing[1])[0].count("\n") + 1
    raise SourceError(message, gathered.names.get(file, file), line)


def _uses_macros(text: str) -> bool:
    found = tokens(text) if "`" in text else ()
    return any(token.kind is TokenKind.Directive and token.text not in KEPT_DIRECTIVES for token in found)


def _define(definition: str) -> str:
    parts = re.fullmatch(r"([A-Za-z_][\w$]*)(?:=(.*))?", definition)
    if not parts:
        raise InputError(f"-D {definition!r}: expected NAME or NAME=VALUE on one line")
    return f"`define {parts[1]} {1 if parts[2] is None else parts[2]}\n"
