"""Give findings the user's files and lines, and write them out in a text of bounded length."""

from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath

from gatewright.checks.trace.answer import Diagnosis, Findings, Suspect, Term
from gatewright.core.source import Source
from gatewright.core.templates import render
from gatewright.hdl.unit import Unit

MOST_CHARACTERS = 5000  # source and tables come to about 2.5 characters a token

_MOST_SUSPECTS, _SHOWN_LEADS, _LONGEST_LINE = 20, 6, 110


def report(found: Findings, unit: Unit, sources: Sequence[Source]) -> Diagnosis:
    saved = {source.name: source.text.split("\n") for source in sources}
    plain = unit.code.text.split("\n")
    stems = Counter(PurePath(name).name for name in {origin.file for origin in unit.origins})

    def place(line: int) -> str:
        file, number = unit.place(line)
        return f"{PurePath(file).name if stems[PurePath(file).name] == 1 else file}:{number}"

    def source(line: int) -> str:
        file, number = unit.place(line)
        text = " ".join((saved[file][number - 1] if number <= len(saved.get(file, ())) else plain[line - 1]).split())
        return text if len(text) <= _LONGEST_LINE else f"{text[: _LONGEST_LINE - 3]}..."

    for share in (1, 0.75, 0.5, 0.3, 0.15):
        text = render(
            "checks/trace/templates/answer.txt.j2",
            found=found,
            place=place,
            source=source,
            leads=found.leads[: max(3, round(_SHOWN_LEADS * share))],
            steps=found.steps[: round(len(found.steps) * share)],
            table=_aligned(found.table, share),
        )
        if len(text) <= MOST_CHARACTERS:
            break
    suspects: dict[tuple[str, int], Suspect] = {}
    for lead in found.leads:
        suspects.setdefault(unit.place(lead.line), Suspect(*unit.place(lead.line), lead.score))
    return Diagnosis(
        suspects=tuple(suspects.values())[:_MOST_SUSPECTS],
        blame=tuple(suspects.values()),
        output=found.output,
        time=found.time,
        unit=found.unit,
        text=text[:MOST_CHARACTERS].rstrip(),
        terms=tuple(Term(*unit.place(line), signal) for line, signal in found.terms),
    )


def _aligned(table: Sequence[Sequence[str]], share: float) -> list[str]:
    """With only a `share` of the rows and of the latest columns."""
    rows = [[title, *cells[-max(2, round(len(cells) * share)) :]] for title, *cells in table]
    rows = rows[: max(3, round(len(rows) * share))]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join([title.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]) for title, *cells in rows]
