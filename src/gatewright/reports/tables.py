"""Turn any part of a result into text or a table, so that a command needs no drawing to have a report."""

from typing import Any, NamedTuple

MOST_ROWS = 500


class Table(NamedTuple):
    heads: list[str]
    rows: list[list[str]]
    left_out: int


def as_table(value: Any) -> Table | None:
    """For records, in a list or by name."""
    records = list(value.values()) if isinstance(value, dict) else value
    if not isinstance(records, list) or not all(isinstance(each, dict) for each in records):
        return None
    shown = records[:MOST_ROWS]
    heads = list(dict.fromkeys(name for each in shown for name, cell in each.items() if as_text(cell)))
    rows = [[as_text(each.get(name)) for name in heads] for each in shown]
    if isinstance(value, dict):
        heads, rows = ["", *heads], [[name, *row] for name, row in zip(value, rows, strict=False)]
    return Table(heads, rows, len(records) - len(shown))


def as_text(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:,.0f}" if abs(value) >= 1e4 else f"{value:.5g}"
        case dict():
            texts = {
                name: f"({as_text(each)})" if isinstance(each, dict) and each else as_text(each)
                for name, each in value.items()
            }
            return "; ".join(f"{name}: {text}" for name, text in texts.items() if text)
        case list() | tuple():
            more = f", and {len(value) - MOST_ROWS} more" * (len(value) > MOST_ROWS)
            return ", ".join(map(as_text, value[:MOST_ROWS])) + more
    return str(value)
