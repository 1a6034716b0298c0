"""Rank texts against a query by BM25, and find phrases in them. Both see through a word's endings."""

import re
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager

_MOST_TERMS = 500
_WORD = re.compile(r"[^\W_]+")
_COMMON = frozenset(
    _WORD.findall(
        "about after all also and any are before but can code design designs does each for from has have how into its "
        "may module modules must not one only our rtl should skill such systemverilog than that the their them then "
        "they this use used user using verilog what when where which will with write writing you your"
    )
)


def most_relevant(query: str, texts: Sequence[str], count: int) -> list[int]:
    """The positions of at most `count` texts, best first. A text that shares no word with the query is left out."""
    terms = [term for term, _ in Counter(_WORD.findall(query.lower())).most_common(_MOST_TERMS)]
    if not terms:
        return []
    with _indexed(texts) as db:
        found = db.execute(
            "SELECT rowid FROM texts WHERE texts MATCH ? ORDER BY bm25(texts), rowid LIMIT ?",
            (" OR ".join(f'"{term}"' for term in terms), count),
        )
        return [position for (position,) in found]


def occurrences(phrases: Iterable[str], texts: Sequence[str]) -> dict[str, list[int]]:
    """For each phrase, the positions of the texts that hold it."""
    query = "SELECT rowid FROM texts WHERE texts MATCH ?"
    with _indexed(texts) as db:
        return {each: [at for (at,) in db.execute(query, (f'"{" ".join(_WORD.findall(each))}"',))] for each in phrases}


def content_words(text: str) -> tuple[str, ...]:
    """Those that could tell one hardware task from another."""
    return tuple(word for word in dict.fromkeys(_WORD.findall(text.lower())) if len(word) > 2 and word not in _COMMON)


@contextmanager
def _indexed(texts: Sequence[str]) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE texts USING fts5(body, tokenize = 'porter unicode61')")
        db.executemany("INSERT INTO texts (rowid, body) VALUES (?, ?)", enumerate(texts))
        yield db
