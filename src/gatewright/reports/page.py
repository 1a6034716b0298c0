"""Draw a run as one HTML page that needs no script, no other file and no network."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from gatewright.core.contract import Contract
from gatewright.core.ledger import Ledger, RunEntry
from gatewright.core.record import digest
from gatewright.core.templates import render
from gatewright.core.version import __version__
from gatewright.reports import listing, plot, tables, waves
from gatewright.reports.listing import Note
from gatewright.reports.story import Story, read_story

FILE_NAME = "report.html"
SIGNATURE = "· drawn by Gatewright"  # in the footer; only a page that has it may be replaced

_NOTED_SUSPECTS = 6


class Tile(NamedTuple):
    value: str
    label: str


def page(ledger: Ledger, entry: RunEntry, result: dict[str, Any]) -> str:
    """The same run always gives the same page. It quotes no testbench or reference that the contract holds."""
    story = read_story(ledger, entry, result)
    parts = story.parts
    *told, last = parts.text.split("\n\n")
    traced = waves.of_table(last.split("\n")) if last.split()[:1] == [parts.unit] else None
    return render(
        "reports/templates/page.html.j2",
        **msgspec.structs.asdict(story),
        signature=f"{SIGNATURE} {__version__}",
        tiles=list(_tiles(story)),
        terms=list(_terms(story.contract)),
        notes=_notes(story),
        traced=traced,
        reasoning="\n\n".join(told) if traced else parts.text,
        plotted=parts.before and parts.after and plot.plot(parts.before, parts.after, parts.points, parts.recipes),
        listing=listing,
        waves=waves,
        plot=plot,
        tables=tables,
    )


def _tiles(story: Story) -> Iterator[Tile]:
    parts = story.parts
    figures = {name: figure for each in parts.evidence for name, figure in each.figures.items()}
    if parts.before and parts.after:
        for name in ("area", "delay"):
            before, after = getattr(parts.before, name), getattr(parts.after, name)
            change = (
                f"{after / before - 1:+.1%}".replace("-", "\N{MINUS SIGN}") if before != after and before else "same"
            )
            yield Tile(change, f"{name}, {tables.as_text(before)} → {tables.as_text(after)}")
    if parts.score is not None:
        yield Tile(f"{min(parts.score, 0.99) if parts.score < 1 else 1:.0%}", "of faults noticed")  # 100% means all
    if parts.mutants.get("total"):
        yield Tile(str(parts.mutants.get("survived", 0)), f"of {parts.mutants['total']} mutants survived")
    if parts.suspects and not parts.diff:
        yield Tile(f"line {parts.suspects[0].line}", "first suspect")
    if parts.confidence is not None:
        yield Tile(f"{parts.confidence:.0%}", "confidence")
    if parts.clusters:
        yield Tile(str(len(parts.clusters)), f"clusters of {sum(len(each.members) for each in parts.clusters)} designs")
    if parts.questions:
        yield Tile(str(len(parts.questions)), "left for you to answer")
    if story.witness and not parts.diff:
        yield Tile(f"step {len(story.witness.steps) - 1}", "first mismatch")
    if (planted := figures.get("score")) and planted.out_of:
        yield Tile(f"{planted.value:g} / {planted.out_of:g}", "planted faults noticed")
    for name, label in (("cells", "generic cells"), ("flip_flops", "flip-flops"), ("warnings", "lint warnings")):
        if name in figures:
            yield Tile(f"{figures[name].value:,.0f}", label)
    if parts.usage and parts.usage.requests:
        tokens = parts.usage.input_tokens + parts.usage.output_tokens
        yield Tile(f"{'~' * parts.usage.estimated}{tokens:,}", "recorded tokens" if parts.usage.recorded else "tokens")


def _notes(story: Story) -> dict[str, dict[int, list[Note]]]:
    """By file and line."""
    parts = story.parts
    notes: dict[str, dict[int, list[Note]]] = defaultdict(lambda: defaultdict(list))
    for rank, suspect in enumerate(parts.suspects[:_NOTED_SUSPECTS], 1):
        note = Note("suspect" if rank > 1 else "suspect first", f"suspect {rank}", f"score {suspect.score:.2f}")
        notes[suspect.file][suspect.line].append(note)
    # Beside the text from before a change, the evidence on the new text would have the wrong lines.
    for found in (found for each in parts.evidence if not story.is_outdated for found in each.diagnostics):
        if found.file and found.line:
            notes[found.file][found.line].append(Note(found.severity, found.severity, found.message))
    for number, mutant in enumerate((*parts.survivors, *parts.unresolved)):
        code = listing.edited(mutant.before, mutant.after)
        label = "waived" if mutant.waived else mutant.fate
        notes[mutant.file][mutant.line].append(Note("mutant", label, code=code, link=f"mutant-{number}"))
    return dict(notes)


def _terms(contract: Contract) -> Iterator[tuple[str, str]]:
    """Files stand as their names and digests."""
    files = {
        "specification": [contract.spec],
        "header": [contract.header],
        "testbench": contract.testbench,
        "reference": contract.reference,
    }
    for role, sources in files.items():
        yield from ((role, f"{each.name} ({digest(each.text)[:12]})") for each in sources if each)
    yield from (("parameters", tables.as_text(each)) for each in contract.parameters)
    stated = {**msgspec.to_builtins(contract.inputs), "defines": contract.defines, "goal": contract.goal}
    stated |= {"tests": [each.name for each in contract.tests if each.name], "libraries": contract.libraries.paths}
    yield from ((name.replace("_", " "), tables.as_text(value)) for name, value in stated.items() if value)
    if contract != Contract():
        yield "seed", str(contract.seed)
