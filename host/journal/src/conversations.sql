-- Format 2 adds agents' conversations.

CREATE TABLE conversations (
    id BLOB PRIMARY KEY,
    parent BLOB, -- of a sub-agent's: the conversation that started it
    step TEXT NOT NULL, -- where in its run it began
    title TEXT, -- the start of its first task
    length INTEGER NOT NULL, -- the number of its next entry
    used BLOB NOT NULL -- an id made at its last entry
) WITHOUT ROWID;

CREATE INDEX conversations_by_parent ON conversations (parent) WHERE parent IS NOT NULL;

CREATE TABLE entries (
    conversation BLOB NOT NULL REFERENCES conversations ON DELETE CASCADE,
    number INTEGER NOT NULL,
    run BLOB NOT NULL,
    step TEXT NOT NULL,
    entry TEXT NOT NULL, -- JSON
    UNIQUE (conversation, number)
);

-- The runs that have worked on each conversation.
CREATE TABLE turns (
    conversation BLOB NOT NULL REFERENCES conversations ON DELETE CASCADE,
    run BLOB NOT NULL,
    PRIMARY KEY (conversation, run)
) WITHOUT ROWID;

CREATE INDEX turns_by_run ON turns (run);
