"""Whether a design can be made into a circuit, and of how many generic cells."""

import json

from gatewright.checks.base import Check
from gatewright.checks.netlist import reading
from gatewright.core.contract import Parameters
from gatewright.core.evidence import Cause, Evidence, Figure, Limits, Status
from gatewright.core.source import Code
from gatewright.core.templates import render
from gatewright.hdl.interface import describe
from gatewright.tools import yosys
from gatewright.tools.install import Package
from gatewright.tools.process import scratch


class Synthesise(Check, frozen=True):
    stage = "synthesise"

    design: Code
    top: str
    parameter_sets: tuple[Parameters, ...] = ({},)  # the figures are those of the first

    def packages(self) -> tuple[Package, ...]:
        return (yosys.PACKAGE,)

    def run(self, limits: Limits) -> Evidence:
        each = [self._run_one(parameters, limits) for parameters in self.parameter_sets]
        return next((found for found in each if found.status is not Status.PASS), each[0])

    def _run_one(self, parameters: Parameters, limits: Limits) -> Evidence:
        """The strict reader refuses some styles that synthesisers accept, but the lenient one ignores waits."""
        found = self._attempt(parameters, limits, lenient=False)
        if found.diagnostics and not any("timing" in each.message for each in found.diagnostics):
            second = self._attempt(parameters, limits, lenient=True)
            return second if second.status is Status.PASS else found
        return found

    def _attempt(self, parameters: Parameters, limits: Limits, *, lenient: bool) -> Evidence:
        read = reading(self.design, self.top, parameters, obey_pragmas=True, lenient=lenient)
        setting = f" with {describe(parameters)}" if parameters else ""
        with scratch(read.files) as folder:
            script = render("checks/templates/synthesise.ys.j2", read=read.script, top=self.top)
            done = yosys.run_script(folder, script, limits)
            statistics = json.loads((folder / "statistics.json").read_text())["design"] if done.ok else None
        errors = yosys.errors(done.output)
        if statistics is None and (done.limit or not errors):
            return self.evidence(Status.UNKNOWN, f"Yosys {done.limit or 'crashed'}", cause=Cause.LIMIT, engine="yosys")
        if statistics is None:
            summary = f"the design cannot be synthesised{setting}: {errors[0].message}"
            return self.evidence(Status.FAIL, summary, cause=Cause.UNSYNTHESISABLE, diagnostics=errors, engine="yosys")
        for problem in yosys.problems(done.output, "multiple conflicting drivers"):
            if "$tribuf" not in problem and "$_TBUF_" not in problem:
                signal = problem.split("\n")[0].partition(".\\")[2].rstrip(":")
                summary = f"the design cannot be synthesised{setting}: '{signal}' has conflicting drivers"
                return self.evidence(Status.FAIL, summary, cause=Cause.UNSYNTHESISABLE, engine="yosys")
        cells = {kind: count for kind, count in statistics["num_cells_by_type"].items() if kind != "$scopeinfo"}
        total, flip_flops = sum(cells.values()), sum(count for kind, count in cells.items() if "DFF" in kind)
        return self.evidence(
            Status.PASS,
            f"{total} generic cells, {flip_flops} of them flip-flops{setting}",
            figures={"cells": Figure(total, "cells"), "flip_flops": Figure(flip_flops, "cells")},
            engine="yosys",
        )
