-- Format 1. The database's `user_version` is its format, and `conversations.sql` makes the next.
-- Ids are ULIDs as 16 bytes, so they sort by time and tell when a row was made.

-- A tool, with the code and the grants that it ran under.
CREATE TABLE provenance (
    id INTEGER PRIMARY KEY,
    tool TEXT NOT NULL,
    digest TEXT NOT NULL, -- empty where no skill ran
    grants TEXT NOT NULL, -- JSON
    UNIQUE (tool, digest, grants)
);

CREATE TABLE calls (
    id BLOB PRIMARY KEY,
    run BLOB NOT NULL,
    step TEXT NOT NULL,
    provenance INTEGER NOT NULL,
    fuel INTEGER NOT NULL,
    memory_bytes INTEGER NOT NULL,
    micros INTEGER NOT NULL,
    -- The outcome as JSON, less its results. NULL for a success with nothing to tell.
    details TEXT
) WITHOUT ROWID;

-- Quiet calls that stand alone are the most frequent by far, and are spared the index.
CREATE INDEX calls_by_run ON calls (run) WHERE step != '' OR details IS NOT NULL;

-- A flow's or an agent's run.
CREATE TABLE runs (
    id BLOB PRIMARY KEY,
    title TEXT NOT NULL,
    status TEXT -- JSON; NULL until it has finished
) WITHOUT ROWID;

-- The calls and runs that the user keeps from being pruned.
CREATE TABLE saved (id BLOB PRIMARY KEY) WITHOUT ROWID;
