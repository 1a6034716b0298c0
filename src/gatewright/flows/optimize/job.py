"""The search for a better version: what the model is told, how its reply becomes a candidate, and the score."""

import random
from collections.abc import Callable, Sequence
from itertools import cycle, islice

from msgspec import json

from gatewright.agents.optimizer import rewrite_modules
from gatewright.checks.checker import Checker
from gatewright.checks.measure.check import profile_of
from gatewright.core.contract import Candidate, Contract, InputRules
from gatewright.core.errors import InputError
from gatewright.core.evidence import Status
from gatewright.core.record import replace
from gatewright.flows.attempts import FOCUSES
from gatewright.flows.debugging import oracle_files
from gatewright.flows.feedback import feedback
from gatewright.flows.guide import guide
from gatewright.flows.optimize.evaluators import Terms
from gatewright.flows.optimize.trial import Scope, Trial, Trials
from gatewright.flows.search import Outcome, Quest, Schedule, Strategy, Version, search
from gatewright.flows.step import Step
from gatewright.hdl.editing.modules import is_plain_verilog, modules_in, used_by, with_modules
from gatewright.hdl.interface import describe
from gatewright.models.model import Model

SCHEDULE = Schedule(rounds=3, width=2, stop_early=False)

_PLANS = ("worst slack", "distinct endpoints", "high fan-out", "one module", "random")
_WHOLE_FILES, _MOST_TEXT = 40_000, 200_000  # characters in a prompt
_LISTED_ATTEMPTS = 8

Attempt = Version[Trial]


class Optimiser:
    """It writes no file, so a campaign can hold many in one run. Raises Unfit, and InputError."""

    def __init__(
        self,
        checker: Checker,
        contract: Contract,
        original: Candidate,
        terms: Terms,
        scope: Scope = Scope(),  # noqa: B008
    ) -> None:
        self.terms, self._scope, self._run = terms, scope, checker.run
        self._modules = _modules_of(original)
        if scope.module and scope.module not in self._modules:
            raise InputError(f"--module {scope.module}: the design's files declare {', '.join(self._modules)}")
        self.trials = trials = Trials(checker, contract, original, terms, scope)
        self.start = Version("0", original, trials.start, self._score(trials.start))
        self._shared = set[str]() if scope.module else _shared(self._modules, trials.top)
        self._open = {scope.module} if scope.module else used_by(self._modules, trials.top) - self._shared
        self._taken = {*self._modules, *modules_in(trials.gate.unit.code.text)}  # also by libraries and headers
        self._tried: Sequence[Attempt] = ()

    def search(
        self, model: Model, schedule: Schedule = SCHEDULE, watch: Callable[[Step], None] = lambda step: None
    ) -> Outcome[Trial]:
        if not self._open:
            raise InputError(
                f"'{self.trials.top}' must be declared just once, in a file that is named and not included"
            )
        if sum(len(self._modules[name]) for name in self._open) > _MOST_TEXT:
            raise InputError(f"a model can rewrite at most {_MOST_TEXT:,} characters at once; choose a --module")
        subject = "\n".join(text for name, text in self._modules.items() if name in self._open)
        plans = islice(zip(cycle(_PLANS), cycle(FOCUSES)), len(_PLANS) * len(FOCUSES))
        quest: Quest[Trial] = Quest(
            # With two names, the first two slots both start from the best version, and only later ones from others.
            strategies=[Strategy(name, self._rewrite, needs_parent=True) for name in ("rewrite", "vary")],
            plans=[", ".join(each) for each in plans],
            evaluate=self.trials.judge,
            verdict=lambda trial: (trial.found.status, self.account(trial)),
            score=self._score,
            gate=lambda version: version.found.accepted,
            futile=self._remember,
            watch=watch,
            guide=guide(self._run, "optimize", subject, self._told),
        )
        return search(quest, model, replace(schedule, stop_early=False), self.start)

    def cost(self, trial: Trial) -> float:
        assert trial.measured
        return self.terms.goal.cost(trial.measured.values, self.trials.before.values)

    def account(self, trial: Trial) -> str:
        figures = f"{trial.measured} ({self.cost(trial) - 1:+.1%}): " if trial.measured else ""
        return figures + trial.found.summary

    def _score(self, trial: Trial) -> tuple[float, ...]:
        if not trial.measured:
            return False, False
        return trial.accepted, True, *self.terms.goal.score(trial.measured.values, self.trials.before.values)

    def _remember(self, tried: Sequence[Attempt]) -> None:
        """Only between rounds, so that a prompt does not depend on which of its neighbours ended first."""
        self._tried = tuple(tried)

    def _feedback(self, trial: Trial) -> list[str]:
        own = {source.name for source in self.start.candidate.sources}
        hidden = oracle_files(self.trials.assessor)
        faults = tuple(each for each in trial.found.evidence if each.status in (Status.FAIL, Status.UNKNOWN))
        return feedback(replace(trial.found, evidence=faults), own - hidden, hidden)

    def _told(self, trial: Trial) -> list[str]:
        gain = [f"{self.cost(trial) - 1:+.1%} against the input"] if trial.measured else []
        return [f"goal: {self.terms.goal.name}", *gain, *self._feedback(trial)]

    def _line(self, attempt: Attempt) -> str:
        trial = attempt.found
        figures = f"{trial.measured} ({self.cost(trial) - 1:+.1%}), " if trial.measured else ""
        unchecked = trial.found.summary if trial.found.status is Status.NOT_RUN else "not accepted"
        fate = "accepted" if trial.accepted else next(iter(self._feedback(trial)), unchecked)
        return f"{attempt.position}: {figures}{fate}"

    def _rewrite(self, model: Model, parent: Attempt | None, plan: str | None) -> Candidate | None:
        assert parent
        base, gate = parent if parent.found.accepted else self.start, self.trials.gate
        measured, unit, contract = base.found.measured, gate.load(base.candidate), self.trials.assessor.contract
        assert measured
        profile, lines = profile_of(measured.evidence[0]), unit.code.text.split("\n")
        better = (each for each in self._tried if each.found.promising and each.score[2:] > base.score[2:])
        latest = next((each for each in reversed(list(better)) if not each.found.accepted), None)
        rejected = parent if base is not parent else latest
        kind, _, focus = (plan or "").partition(", ")
        modules = rewrite_modules(
            model,
            gate.target,
            alone=bool(self._scope.module),
            goal=self.terms.goal,
            limits=self.terms.goal.limits,
            spec=contract.spec and contract.spec.text,
            listings=self._listings(base.candidate),
            figures=measured,
            setting=describe(gate.top_sets[0]) if gate.top_sets[0] else None,
            profile=profile,
            share=round(100 * profile.register_area / (measured.evidence[0].figures["area"].value or 1)),
            where=lambda line: "{}:{}".format(*_short(unit.place(line))),
            quoted=lambda line: " ".join(lines[line - 1].split())[:100],
            other_behaviour=bool(self._scope.held_out and contract.spec),
            rules=json.encode(gate.rules).decode() if replace(gate.rules, clocks=()) != InputRules() else None,
            sets=[describe(case.parameters) for case in (*gate.cases[1:], *gate.far_cases) if not case.macros],
            shared=sorted(self._shared),
            plain_verilog=all(is_plain_verilog(each) for each in self.start.candidate.sources),
            crossings=gate.clocking.crossings if gate.clocking else (),
            input_figures=self.trials.before,
            attempts=[self._line(each) for each in self._tried[-_LISTED_ATTEMPTS:]],
            rejected=rejected and self._changed(rejected.candidate, base.candidate),
            feedback=self._feedback(rejected.found) if rejected else (),
            plan=kind,
            focus=focus,
            draw=random.Random(f"{contract.seed} {model.position}").randrange(1000),
        )
        if not (allowed := {name: text for name, text in (modules or {}).items() if self._is_open(name)}):
            return None
        return Candidate(with_modules(base.candidate.sources, allowed, gate.target))

    def _is_open(self, module: str) -> bool:
        return module in self._open or module not in self._taken

    def _listings(self, candidate: Candidate) -> list[str]:
        """Whole files show packages and macros too."""
        if sum(len(source.text) for source in candidate.sources) <= _WHOLE_FILES:
            return [source.text for source in candidate.sources]
        return [text for name, text in _modules_of(candidate).items() if self._is_open(name) or name in self._shared]

    def _changed(self, candidate: Candidate, base: Candidate) -> str:
        old = _modules_of(base)
        return "\n\n".join(text for name, text in _modules_of(candidate).items() if text != old.get(name))


def _modules_of(candidate: Candidate) -> dict[str, str]:
    return {name: text for source in candidate.sources for name, text in modules_in(source.text).items()}


def _shared(modules: dict[str, str], top: str) -> set[str]:
    """Those below `top` that the user's other modules use too, in ways that no proof of `top` covers."""
    below = used_by(modules, top)
    return below & used_by({name: text for name, text in modules.items() if name != top}, *modules.keys() - below)


def _short(place: tuple[str, int]) -> tuple[str, int]:
    """Where the user keeps a file is nothing to a model."""
    return place[0].rpartition("/")[2], place[1]
