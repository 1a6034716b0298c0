"""Measure the heads and the scheduler on held-out design families, and print their tables for docs/figures.md.

    python benchmarks/outcome.py SUITE TESTBENCHES [--pass REGEX] [--labels FILE] [--model M] [--judged N]

With --model, a generic judge is asked once about each of N designs. The same command resumes a run.
"""

import argparse

from gatewright.learn import outcome

FORECASTS = {
    "brier": "Brier score",
    "usable_calibration": "calibration gap",
    "score_error": "error in score",
    "pairs": "pairs in order",
    "usable_pairs": "usable pairs in order",
}
EVENTS = {"false_alarm_calibration": "false alarm", "complete_calibration": "complete", "coverage": "80% interval"}
CHOICES = {
    "regret": "regret",
    "near_best": "within 2 points",
    "cost": "cost",
    "cost_with_qualifying": "with qualifying",
    "audits": "spent on audits",
}


def table(title, rows, columns):
    print(f"\n| {title} | {' | '.join(columns.values())} |\n{'|---' * (len(columns) + 1)}|")
    for name, row in rows.items():
        print(f"| {name} | {' | '.join(str(getattr(row, field) or '-') for field in columns)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suite")
    parser.add_argument("testbenches")
    parser.add_argument("--pass", dest="passes")
    parser.add_argument("--labels")
    parser.add_argument("--model", dest="judge_model")
    parser.add_argument("--judged", type=int, default=36)
    args = parser.parse_args()
    result = outcome(**vars(args), simulator="icarus", jobs=1, max_requests=2 * args.judged)
    table("forecast", result.forecasts, FORECASTS)
    table("head", {name: row for name, row in result.forecasts.items() if row.coverage}, EVENTS)
    table("choice", result.choices, CHOICES)
    if result.judged:
        rows = {name: row for name, row in result.judged.items() if name.startswith("E0") or name == "E2 head"}
        table(f"on {result.judged['E0 judge'].testbenches} testbenches", rows, FORECASTS)
    print(f"\n{result.testbenches} testbenches ({result.usable} usable, {result.false_alarms} false alarms)", end=" ")
    print(f"of {result.designs} designs in {result.families} families; {result.summary}\n{result.heads}")


if __name__ == "__main__":
    main()
