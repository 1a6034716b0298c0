"""Turn the arguments that commands share into settings, a contract and a design's sources."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import cast

from gatewright.core.contract import Contract, VerdictRules
from gatewright.core.errors import InputError
from gatewright.core.file_list import read_file_lists
from gatewright.core.input_rules import RuleOptions, read_parameters, read_rules
from gatewright.core.record import Record
from gatewright.core.settings import Options, Settings, load_settings
from gatewright.core.source import Paths, Source, StrPath, as_paths, read_bytes, read_source, read_sources


class ContractOptions(RuleOptions, total=False):
    """What a design is held to. One path may stand for a list of them."""

    testbench: Paths
    reference: Paths
    header: StrPath
    top: str
    file_lists: Paths
    include_dirs: Paths
    defines: Iterable[str]
    data: Paths
    passes: str
    fails: str


class Arguments(ContractOptions, Options, total=False):
    """The keyword arguments of every command that checks a design."""


class Request(Record, frozen=True):
    settings: Settings
    contract: Contract
    design: tuple[Source, ...]


def read_request(arguments: Arguments, design: Paths = (), spec: StrPath | None = None) -> Request:
    """Every file is read here, so that bad input is refused before any work starts."""
    options = {name: value for name, value in arguments.items() if name not in ContractOptions.__annotations__}
    settings = load_settings(cast(Options, options))
    listed = read_file_lists(arguments.get("file_lists", ()))
    include_dirs = [*as_paths(arguments.get("include_dirs", ())), *listed.include_dirs]
    for folder in include_dirs:
        if not folder.is_dir():
            raise InputError(f"{folder}: -I needs a folder")
    data = as_paths(arguments.get("data", ()))
    for file in data:
        read_bytes(file)
    header, defines = arguments.get("header"), arguments.get("defines", ())
    contract = Contract(
        spec=None if spec is None else read_source(spec),
        top=arguments.get("top"),
        header=None if header is None else read_source(header),
        testbench=read_sources(arguments.get("testbench", ())),
        reference=read_sources(arguments.get("reference", ())),
        parameters=read_parameters(arguments),
        inputs=read_rules(arguments),
        include_dirs=tuple(map(os.fspath, include_dirs)),
        defines=(*listed.defines, *([defines] if isinstance(defines, str) else defines)),
        data=tuple(map(os.fspath, data)),
        rules=VerdictRules(arguments.get("passes"), arguments.get("fails")),
        seed=settings.seed,
    )
    # A file list often names the testbench too.
    testbench = {Path(source.path) for source in contract.testbench if source.path}
    files = [*as_paths(design), *(file for file in listed.files if file.resolve() not in testbench)]
    return Request(settings, contract, read_sources(files))
