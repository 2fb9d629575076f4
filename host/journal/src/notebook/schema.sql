-- Format 1, which is also the database's `user_version`.

CREATE TABLE notes (
    -- Never used twice, so that forgetting a number cannot hit a later note.
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    text TEXT NOT NULL,
    digest TEXT NOT NULL UNIQUE, -- of the text, less its letter case and spacing
    run BLOB NOT NULL -- that wrote it
);

-- Each note's words, as `words.rs` parts them, under the note's id.
CREATE VIRTUAL TABLE words USING fts5 (terms, tokenize = 'porter unicode61 remove_diacritics 2');
INSERT INTO words (words, rank) VALUES ('secure-delete', 1);

CREATE TABLE vectors (
    note INTEGER NOT NULL REFERENCES notes ON DELETE CASCADE,
    space TEXT NOT NULL, -- the number of dimensions, and the model
    vector BLOB NOT NULL, -- little-endian f32s, of length 1
    UNIQUE (note, space)
);
