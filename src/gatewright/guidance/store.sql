-- The last row of a name is in force. Rows are only ever added.
CREATE TABLE IF NOT EXISTS revisions (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    body TEXT NOT NULL
);

-- Each skill's record. The skill '' counts every attempt, with or without skills.
CREATE TABLE IF NOT EXISTS uses (
    run TEXT NOT NULL,
    position TEXT NOT NULL,
    task TEXT NOT NULL,
    skill TEXT NOT NULL,
    helped INTEGER NOT NULL,
    PRIMARY KEY (run, position, skill)
);

CREATE TABLE IF NOT EXISTS proposals (
    id TEXT PRIMARY KEY,
    body TEXT NOT NULL
);

-- The queue: a replay with no result is waiting.
CREATE TABLE IF NOT EXISTS replays (
    id INTEGER PRIMARY KEY,
    proposal TEXT NOT NULL REFERENCES proposals,
    problem TEXT NOT NULL,
    body TEXT NOT NULL,
    result TEXT,
    UNIQUE (proposal, problem)
);
