"""Rank texts against a query by BM25."""

import re
import sqlite3
from collections import Counter
from collections.abc import Sequence
from contextlib import closing

_MOST_TERMS = 500


def most_relevant(query: str, texts: Sequence[str], count: int) -> list[int]:
    """The positions of at most `count` texts, best first. A text that shares no word with the query is left out."""
    terms = [term for term, _ in Counter(re.findall(r"[^\W_]+", query.lower())).most_common(_MOST_TERMS)]
    if not terms:
        return []
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE texts USING fts5(body, tokenize = 'porter unicode61')")
        db.executemany("INSERT INTO texts (rowid, body) VALUES (?, ?)", enumerate(texts))
        found = db.execute(
            "SELECT rowid FROM texts WHERE texts MATCH ? ORDER BY bm25(texts), rowid LIMIT ?",
            (" OR ".join(f'"{term}"' for term in terms), count),
        )
        return [position for (position,) in found]
