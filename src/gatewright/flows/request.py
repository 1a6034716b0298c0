"""Turn the arguments that commands share into settings, a contract and a design's sources."""

import logging
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, cast

from gatewright.core.contract import Contract, Libraries, VerdictRules
from gatewright.core.documents import read_spec
from gatewright.core.errors import InputError
from gatewright.core.fence import require_inside
from gatewright.core.file_list import read_file_lists
from gatewright.core.input_rules import RuleOptions, as_texts, read_parameters, read_rules
from gatewright.core.named_tests import GivenTests, read_tests
from gatewright.core.project import FILE_NAME, Bounds, project_bounds, read_project
from gatewright.core.record import Record
from gatewright.core.settings import Options, Settings, load_settings
from gatewright.core.source import Paths, Source, StrPath, as_paths, read_bytes, read_source, read_sources

log = logging.getLogger(__name__)

# What a command replaces together, of a project's contract.
_DESIGN, _ORACLE = ("files", "file_lists"), ("testbench", "reference", "test", "plusargs", "passes", "fails")


class ContractOptions(RuleOptions, total=False):
    """What a design is held to. One path may stand for a list of them."""

    testbench: Paths
    reference: Paths
    header: StrPath
    top: str
    file_lists: Paths
    include_dirs: Paths
    defines: Iterable[str] | Mapping[str, object]
    data: Paths
    passes: str
    fails: str
    libraries: Paths
    test: GivenTests
    plusargs: Iterable[str]


class Arguments(ContractOptions, Options, total=False):
    """The keyword arguments of every command that checks a design."""


class Request(Record, frozen=True):
    settings: Settings
    contract: Contract
    design: tuple[Source, ...]


def read_request(
    arguments: Arguments, design: Paths | None = None, spec: StrPath | None = None, *, project: bool = True
) -> Request:
    """Every file is read here, so that bad input is refused before any work starts.

    `design` is None for a command that takes none. With `project`, `gatewright.toml` supplies what was left out.
    """
    options = {name: value for name, value in arguments.items() if name not in ContractOptions.__annotations__}
    settings = load_settings(cast(Options, options))
    named = None if design is None else as_paths(design)
    bounds = project_bounds(settings.readable)
    kept = _from_project(arguments, named, spec, bounds) if project else {}
    arguments = cast(
        Arguments, kept | {name: value for name, value in arguments.items() if value not in (None, (), [])}
    )
    spec = spec or kept.get("spec")
    listed = read_file_lists(arguments.get("file_lists", ()), bounds if "file_lists" in kept else ())
    include_dirs = [*as_paths(arguments.get("include_dirs", ())), *listed.include_dirs]
    for folder in include_dirs:
        require_inside(folder)
        if not os.path.isdir(folder):  # noqa: PTH112 (never raises)
            raise InputError(f"{folder}: -I needs a folder")
    data = as_paths(arguments.get("data", ()))
    for file in data:
        read_bytes(file)
    libraries = [*as_paths(arguments.get("libraries", ())), *listed.libraries]
    for library in libraries:
        require_inside(library)
        if not os.path.exists(library):  # noqa: PTH110
            raise InputError(f"{library}: a library must be a file or a folder")
    header, defines = arguments.get("header"), arguments.get("defines", ())
    if isinstance(defines, Mapping):
        defines = [name if value is None else f"{name}={value}" for name, value in defines.items()]
    readable = (*bounds, *include_dirs, *data, *libraries, *(named or ()), *listed.files)
    contract = Contract(
        spec=None if spec is None else read_spec(spec, settings.spec_encoding),
        top=arguments.get("top") or (None if arguments.get("testbench") else next(iter(listed.tops), None)),
        header=None if header is None else read_source(header),
        testbench=read_sources(arguments.get("testbench", ())),
        reference=read_sources(arguments.get("reference", ())),
        parameters=read_parameters(arguments),
        inputs=read_rules(arguments),
        include_dirs=tuple(map(os.fspath, include_dirs)),
        defines=(*listed.defines, *as_texts(defines)),
        data=tuple(map(os.fspath, data)),
        rules=VerdictRules(arguments.get("passes"), arguments.get("fails")),
        seed=settings.seed,
        libraries=Libraries(tuple(map(os.fspath, libraries)), tuple(listed.extensions) or Libraries().extensions),
        timescale=listed.timescale,
        tests=read_tests(arguments.get("test", ()), arguments.get("plusargs", ()), kept.get("test", ())),
        bounds=tuple(map(os.path.realpath, readable)) if kept.keys() & {"testbench", "reference"} else (),
    )
    if contract.tests and not contract.testbench:
        raise InputError("--test and --plusarg need --testbench")
    # A file list often names the testbench too.
    testbench = {source.path for source in contract.testbench}
    files = [file for file in (*listed.files, *kept.get("files", ())) if os.path.realpath(file) not in testbench]
    return Request(settings, contract, read_sources([*(named or ()), *files], placeholders=True))


def _from_project(
    arguments: Arguments, design: list[Path] | None, spec: StrPath | None, bounds: Bounds
) -> dict[str, Any]:
    """A command that names both a design and an oracle, or builds from another specification, is about other work."""
    has_design = bool(design or arguments.get("file_lists"))
    has_oracle = bool(arguments.get("testbench") or arguments.get("reference"))
    if has_design and has_oracle:
        return {}
    kept = read_project(bounds)
    if design is None and not (spec and "spec" in kept and Path(spec).resolve() == Path(kept["spec"]).resolve()):
        return {}
    replaced = [*_DESIGN * has_design, *_ORACLE * has_oracle, *["files"] * (design is None)]
    if kept := {name: value for name, value in kept.items() if name not in replaced}:
        log.info("From %s: %s", FILE_NAME, ", ".join(kept))
    return kept
