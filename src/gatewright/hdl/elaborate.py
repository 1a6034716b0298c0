"""A design with its names bound and its parameters applied, as the language standard reads it."""

from collections.abc import Sequence
from pathlib import Path

from pyslang import Bag, DiagnosticEngine, DiagnosticSeverity, Diags, TimeScale
from pyslang.analysis import AnalysisFlags, AnalysisManager, AnalysisOptions
from pyslang.ast import Compilation, CompilationFlags, CompilationOptions, SymbolKind

from gatewright.core.evidence import Diagnostic
from gatewright.core.lazy import cached_property
from gatewright.hdl.syntax import Node, parse

# Liberties that every simulator grants.
_LIBERTIES = (
    CompilationFlags.AllowUseBeforeDeclare
    | CompilationFlags.AllowMergingAnsiPorts
    | CompilationFlags.AllowUnnamedGenerate
    | CompilationFlags.AllowTopLevelIfacePorts
)


class Elaboration:
    """Work is done on demand. Symbols are valid only while this object is held."""

    def __init__(self, text: str, tops: Sequence[str], *, allow_undefined: bool = False) -> None:
        options = CompilationOptions()
        self._tops = options.topModules = set(tops)  # the options only borrow these strings
        options.flags = _LIBERTIES | (CompilationFlags.IgnoreUnknownModules if allow_undefined else _LIBERTIES)
        options.defaultTimeScale = TimeScale()
        options.errorLimit = 0
        self._tree = parse(text)
        self.syntax: Node = self._tree.root
        self._compilation = Compilation(Bag([options]))
        self._compilation.addSyntaxTree(self._tree)

    @cached_property
    def root(self) -> Node:
        return self._compilation.getRoot()

    @cached_property
    def instances(self) -> list[Node]:
        """Every instance of a module or interface, tops first, leaving out branches that are not generated."""
        found = list(self.root.topInstances)
        for instance in found:  # grows as it goes down
            found += members(instance.body, SymbolKind.Instance)
        return found

    @property
    def analysed(self) -> list[Node]:
        """The instances that `analysis` covers: one of each group that are alike, and those below it."""
        self.analysis  # noqa: B018 (it settles which are alike)
        found = list(self.root.topInstances)
        for instance in found:
            found += [each for each in members(instance.body, SymbolKind.Instance) if each.canonicalBody is None]
        return found

    @cached_property
    def analysis(self) -> AnalysisManager:
        """Drivers and data flow."""
        self._compilation.getAllDiagnostics()
        options = AnalysisOptions()
        options.flags = (
            AnalysisFlags.CheckUnused
            | AnalysisFlags.AllowDupInitialDrivers
            | AnalysisFlags.AllowMultiDrivenLocals
            | AnalysisFlags.FullCaseUniquePriority
        )
        manager = AnalysisManager(options)
        manager.analyze(self._compilation)
        return manager

    @cached_property
    def diagnostics(self) -> list[Diagnostic]:
        """Errors and all warnings. The `rule` of each is the parser's name for it."""
        engine = DiagnosticEngine(self._tree.sourceManager)
        engine.setWarningOptions(["everything"])
        raised = [*self._compilation.getAllDiagnostics()]
        raised += self.analysis.getDiagnostics()
        found = (
            Diagnostic(
                "error" if _is_error(engine, each) else "warning",
                engine.formatMessage(each),
                *self.place(each.location),
                str(each.code).removeprefix("DiagCode(").removesuffix(")"),
                self._tree.sourceManager.getColumnNumber(each.location) or None,
            )
            for each in raised
        )
        return list(dict.fromkeys(found))

    @property
    def errors(self) -> list[Diagnostic]:
        return [each for each in self.diagnostics if each.severity == "error"]

    def place(self, location: Node) -> tuple[str, int]:
        manager = self._tree.sourceManager
        return Path(manager.getFileName(location)).name, manager.getLineNumber(location)


def _is_error(engine: DiagnosticEngine, raised: Node) -> bool:
    """The parser lets a name be declared twice with only a warning, which no simulator does."""
    severe = engine.getSeverity(raised.code, raised.location) == DiagnosticSeverity.Error
    return severe or raised.code in (Diags.DuplicateDefinition, Diags.Redefinition, Diags.RedefinitionDifferentType)


def members(scope: Node, *kinds: SymbolKind) -> list[Node]:
    """A scope's symbols of these kinds, including those in its generate blocks and instance arrays."""
    found = []
    for member in scope:
        kind = member.kind
        if kind in kinds:
            found.append(member)
        elif kind in (SymbolKind.GenerateBlockArray, SymbolKind.InstanceArray) or (
            kind == SymbolKind.GenerateBlock and not member.isUninstantiated
        ):
            found += members(member, *kinds)
    return found
