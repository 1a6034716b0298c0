-- Rows are never changed, and only `runs prune` removes any.
CREATE TABLE IF NOT EXISTS runs (
    id TEXT PRIMARY KEY,
    command TEXT NOT NULL,
    key TEXT NOT NULL,
    started TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS runs_by_key ON runs (key);

-- What happened in a run, in order: the last id of evidence at its start, its contract, candidates, replies, assessments and result.
CREATE TABLE IF NOT EXISTS events (
    id INTEGER PRIMARY KEY,
    run TEXT NOT NULL REFERENCES runs,
    kind TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS events_by_run ON events (run, kind);

CREATE TABLE IF NOT EXISTS evidence (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL,
    limits TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS evidence_by_key ON evidence (key);
