"""`learn outcome`: label a pool, train the heads, and measure them on families that they were not trained on."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Unpack

from msgspec import json

from gatewright.core.contract import VerdictRules
from gatewright.core.errors import InputError
from gatewright.core.evidence import Status
from gatewright.core.extra import require_extra
from gatewright.core.record import digest, replace
from gatewright.core.run import start_run
from gatewright.core.settings import Options
from gatewright.core.source import StrPath
from gatewright.learn.forecasting.baselines import (
    Guess,
    Guesser,
    fixed_rule,
    generic_judge,
    of_head,
    rule_rank,
    tabular_model,
)
from gatewright.learn.forecasting.figures import Accuracy, OutcomeResult
from gatewright.learn.forecasting.labelling import MUTANTS, Exam, label_all, labels_file, settings_for_labels
from gatewright.learn.forecasting.pools import by_family, family_of, read_pools
from gatewright.learn.forecasting.replay import Choice, Replay
from gatewright.models.choice import require_model
from gatewright.models.model import open_model
from gatewright.rewards.heads import Predictor
from gatewright.rewards.stages import CHEAP, Families, Labelled, Stage

FOLDS, JUDGED = 5, 36

Guesses = dict[tuple[str, int], Guess]  # by task and sample


def outcome(
    suite: StrPath,
    testbenches: StrPath,
    *,
    labels: StrPath | None = None,
    mutants: int = MUTANTS,
    passes: str | None = None,
    fails: str | None = None,
    judge_model: str | None = None,
    judged: int = JUDGED,
    **options: Unpack[Options],
) -> OutcomeResult:
    """Learn to forecast the fault campaigns of `testbenches`, which were written for the designs of `suite`."""
    require_extra("learn", "sklearn")
    from gatewright.learn.forecasting.measures import thrift
    from gatewright.learn.forecasting.training import train

    settings, exam = settings_for_labels(options), Exam(VerdictRules(passes, fails), mutants)
    if judge_model:
        require_model(settings := replace(settings, model=judge_model))
    if judged < 1:
        raise InputError("--judged must be at least 1")
    pools, seed = read_pools(suite, testbenches), settings.seed
    family = family_of(pools)
    _require_folds(len(set(family.values())))
    key = digest("learn outcome", pools, exam, judge_model, judged, seed)
    with start_run("learn outcome", settings, resume_key=key) as run:
        store = labels_file(run, labels)
        families = by_family(label_all(run, pools, exam, store), family)
        _require_folds(len(families))
        designs = {each.task_id: each for own in families.values() for each in own}
        every = [x.campaign for each in designs.values() for x in each.labels]
        if not any(each.usable for each in every):
            raise InputError(f"no testbench passes its design; the first: {every[0].summary}")
        said, usage = Guesses(), None
        if judge_model:
            with open_model(run) as model:
                said = generic_judge(model, [each for each in pools if each.task_id in designs], judged, seed)
                usage = model.usage()
        guesses, choices = _cross_validated(families, seed)
        compared = {name: {place: own[place] for place in said} for name, own in guesses.items() if said}
        thrifts = {name: thrift(own, seed) for name, own in choices.items()}
        regret, cost = thrifts["scheduler"].regret, thrifts["scheduler"].cost
        assert regret and cost
        run.record("labelled", *designs.values())
        return run.finish(
            OutcomeResult(
                status=Status.PASS,
                summary=f"on held-out families the scheduler picks {100 * regret.value:.1f} points from the best, "
                f"at {cost.value:.0%} of the cost of evaluating all",
                heads=run.deliver("heads.json", json.encode(train(families, seed)) + b"\n"),
                labels=str(store),
                families=len(families),
                designs=len(designs),
                unlabelled=tuple(each.task_id for each in pools if each.task_id not in designs),
                testbenches=len(every),
                usable=sum(each.usable for each in every),
                false_alarms=sum(each.false_alarm for each in every),
                forecasts=_measured(guesses, families, seed),
                judged=_measured({"E0 judge": said, **compared} if said else {}, families, seed),
                choices=thrifts,
                usage=usage,
            )
        )


def folds(families: Families, seed: int) -> Iterator[tuple[Families, Families]]:
    """Those to train on and those held out. Each family is held out once, and the folds are of like size."""
    held: list[Families] = [{} for _ in range(FOLDS)]
    for name in sorted(families, key=lambda name: (-len(families[name]), digest(seed, name))):
        min(held, key=lambda fold: sum(map(len, fold.values())))[name] = families[name]
    return (({name: own for name, own in families.items() if name not in fold}, fold) for fold in held)


def _require_folds(count: int) -> None:
    if count < FOLDS:
        raise InputError(f"the heads need at least {FOLDS} design families with a fault, and this pool has {count}")


def _cross_validated(
    families: Families, seed: int
) -> tuple[dict[str, Guesses], dict[str, list[list[tuple[Choice, Choice, float]]]]]:
    from gatewright.learn.forecasting.training import train

    guesses, choices = defaultdict[str, Guesses](dict), defaultdict(list)
    for seen, held_out in folds(families, seed):
        predictor = train(seen, seed)
        designs = [design for own in held_out.values() for design in own]
        places = [(design.task_id, x.sample) for design in designs for x in design.labels]
        for name, stage, guess in _guessers(predictor, seen, seed):
            found = guess([x.seen_by(stage) for design in designs for x in design.labels])
            guesses[f"{stage} {name}"].update(zip(places, found, strict=True))
        for own in held_out.values():
            chosen = [_choices(predictor, design, seed) for design in own]
            for name in chosen[0]:
                choices[name].append([(c[name], c["all"], d.seconds) for c, d in zip(chosen, own, strict=True)])
    return guesses, choices


def _guessers(predictor: Predictor, seen: Families, seed: int) -> Iterator[tuple[str, Stage, Guesser]]:
    labels = [x for own in seen.values() for design in own for x in design.labels]
    for stage in CHEAP:
        yield "head", stage, of_head(predictor.heads[stage], predictor.terms)
        yield "rule", stage, fixed_rule(labels, stage)
        yield "forest", stage, tabular_model(labels, stage, predictor.heads[stage], seed)


def _choices(predictor: Predictor, design: Labelled, seed: int) -> dict[str, Choice]:
    def longest(count: int) -> Choice:
        return replay.in_turn(
            lambda usable: len(usable) == count or usable[-1].campaign.score == 1,
            lambda x: rule_rank(x.seen_by(Stage.TEXT)),
        )

    replay = Replay(predictor.heads, design)
    return {
        "scheduler": replay.scheduled(predictor.terms, seed),
        "first usable": replay.in_turn(bool),
        **{f"longest {count}": longest(count) for count in (1, 2, 3)},
        "until perfect": replay.in_turn(lambda usable: usable[-1].campaign.score == 1),
        "all": replay.of_all(),
    }


def _measured(guesses: dict[str, Guesses], families: Families, seed: int) -> dict[str, Accuracy]:
    from gatewright.learn.forecasting.measures import Guessed, accuracy

    def paired(own: Guesses, designs: Sequence[Labelled]) -> list[Guessed]:
        return [[(own[at], x.campaign) for x in d.labels if (at := (d.task_id, x.sample)) in own] for d in designs]

    return {name: accuracy([paired(own, each) for each in families.values()], seed) for name, own in guesses.items()}
