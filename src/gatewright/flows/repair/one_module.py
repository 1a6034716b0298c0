"""`fix --module`: an assessor that refuses any change outside one module."""

from collections.abc import Callable, Sequence

from gatewright.checks.checker import Checker
from gatewright.core.contract import Candidate, Contract
from gatewright.core.errors import InputError
from gatewright.core.evidence import Cause, Evidence, Status
from gatewright.core.source import Code, Source
from gatewright.flows.assess import Assessment, Assessor
from gatewright.hdl.editing.modules import modules_in
from gatewright.hdl.lex import tokens

_REACHING = ("`define", "`undef", "`undefineall", "`include", "defparam")  # these act beyond the module that holds them


class ModuleAssessor(Assessor):
    def __init__(self, checker: Checker, contract: Contract, design: Sequence[Source], module: str) -> None:
        declared = [name for source in design for name in modules_in(source.text)]
        if declared.count(module) != 1:
            raise InputError(f"--module {module}: it must be declared once; the files declare {', '.join(declared)}")
        super().__init__(checker, contract, design)
        self._module = module
        self._kept = list(map(self._outside, design))

    def editable(self, source: Source) -> range:
        text = modules_in(source.text).get(self._module, "")
        return range(start := source.text.rfind(text), start + len(text))

    def _assess(
        self, candidate: Candidate, examine: Callable[[Code, str], tuple[Evidence, list[Evidence]]]
    ) -> Assessment:
        if list(map(self._outside, candidate.sources)) == self._kept:
            return super()._assess(candidate, examine)
        refusal = Evidence("interface", Status.FAIL, f"only module '{self._module}' may be changed", Cause.TAMPERING)
        return super()._assess(candidate, lambda design, top: self._only(refusal))

    def _outside(self, source: Source) -> list[str]:
        span = self.editable(source)
        lines = source.text[span.start : span.stop].split("\n")
        reaching = [line for line in lines if any(token.text in _REACHING for token in tokens(line))]
        return [source.text[: span.start].strip(), *reaching, source.text[span.stop :].strip()]
