"""Run the tests that come with a critic's claims. A claim counts as a finding only once its test has borne it out."""

from collections.abc import Collection, Mapping, Sequence

from msgspec import json

from gatewright.agents.asking import Brief
from gatewright.agents.critic import Claim, Claims, criticise
from gatewright.checks.grade.sample import Mutant
from gatewright.core.record import Record
from gatewright.core.source import Source
from gatewright.flows.appraise import Appraisal, Appraiser
from gatewright.flows.grading.mutants import Fate
from gatewright.flows.staged.attribution import Weakness
from gatewright.models.model import Model


class Finding(Record, frozen=True):
    claim: Claim
    confirmed: bool
    reason: str

    @property
    def advice(self) -> str:
        claim = self.claim
        place = "lines {} to {}".format(*claim.span)
        return (
            f"the {claim.category} at {place} is too weak for {claim.requirement}; this catches a miss:\n{claim.test}"
        )


class Critique(Record, frozen=True):
    prompt: str
    findings: tuple[Finding, ...]

    def example(self) -> tuple[str, str] | None:
        """A prompt and a reply to train a critic on."""
        borne_out = [each.claim for each in self.findings if each.confirmed]
        return (self.prompt, json.encode(Claims(borne_out)).decode()) if borne_out else None


def critique(
    model: Model,
    brief: Brief,
    requirements: Mapping[str, str],
    appraiser: Appraiser,
    testbench: Sequence[Source],
    found: Appraisal,
) -> Critique:
    """The critic is not told why a fault was missed, so that its category can be checked."""
    text, misses = "\n".join(each.text for each in testbench), found.misses_by_id()
    prompt, claims = criticise(model, brief, requirements, text, misses)
    faults = {each.mutant.name.id: each.mutant for each in found.judged if each.mutant.name.id in misses}
    findings: list[Finding] = []
    for claim in claims:
        objection = _miscited(claim, text, requirements, faults) or _refuted(
            claim, appraiser, testbench, faults[claim.evidence]
        )
        if not objection:
            del faults[claim.evidence]  # one fault counts once
        findings.append(Finding(claim, not objection, objection or "its test passes the design and fails the fault"))
    return Critique(prompt, tuple(findings))


def _miscited(claim: Claim, text: str, requirements: Collection[str], faults: Collection[str]) -> str | None:
    if claim.evidence not in faults:
        return "it cites no missed fault, or one that is already settled"
    if requirements and claim.requirement not in requirements:
        return "it cites no requirement"
    if not 1 <= claim.span[0] <= claim.span[1] <= text.count("\n") + 1:
        return "its lines are not in the testbench"
    return None


def _refuted(claim: Claim, appraiser: Appraiser, testbench: Sequence[Source], fault: Mutant) -> str | None:
    tried = appraiser.appraise([Source("critic_test.sv", claim.test)], None, (), in_full=False)
    if tried.grader is None:
        return f"its test cannot be used: {tried.summary}"
    if objection := tried.grader.objection([fault]):
        return f"its test cannot be used: {objection[1]}"
    if tried.grader.simulate([fault])[0].fate is not Fate.KILLED:
        return "its test misses the fault too"
    weak = appraiser.attribute(testbench, [fault])[0].weak
    return None if weak in (claim.category, Weakness.BOTH, None) else f"four-cell runs blame the {weak}"
