-- Format 2. records.py says what each column means.
-- texts.text, calls.reply, evaluations.trace and evaluations.details may be compressed: see compression.py.
CREATE TABLE facts (key TEXT PRIMARY KEY, value JSON) WITHOUT ROWID;
CREATE TABLE texts (digest TEXT PRIMARY KEY, text TEXT NOT NULL);
CREATE TABLE refs (name TEXT PRIMARY KEY, target TEXT, published TEXT) WITHOUT ROWID;
CREATE TABLE items (id TEXT PRIMARY KEY, split TEXT NOT NULL, name TEXT NOT NULL, title TEXT NOT NULL);

CREATE TABLE calls (
    id INTEGER PRIMARY KEY, key TEXT NOT NULL, role TEXT NOT NULL, model TEXT NOT NULL, evaluation INTEGER,
    status TEXT NOT NULL, max_tokens INTEGER NOT NULL, input_tokens INTEGER NOT NULL,
    cached_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL, usd REAL NOT NULL,
    prompt JSON NOT NULL, reply TEXT
);
CREATE INDEX calls_by_key ON calls (key);
CREATE INDEX calls_by_evaluation ON calls (evaluation);

CREATE TABLE evaluations (
    id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, purpose TEXT NOT NULL, agent TEXT NOT NULL,
    item TEXT NOT NULL, edits JSON NOT NULL, status TEXT NOT NULL, score REAL, usd REAL NOT NULL,
    tokens INTEGER NOT NULL, summary JSON NOT NULL, trace TEXT NOT NULL, details JSON NOT NULL
);
-- Covers what readers count, so that they never touch the rows with their long trajectories.
CREATE INDEX evaluations_by_agent ON evaluations (agent, purpose, item, status, score, usd, key, edits, summary);

CREATE TABLE iterations (
    id INTEGER PRIMARY KEY, parent INTEGER NOT NULL, had_choice BOOLEAN NOT NULL, minibatch JSON NOT NULL,
    wanted INTEGER, done BOOLEAN NOT NULL, branch JSON NOT NULL, evidence JSON NOT NULL, rewrite INTEGER
);

CREATE TABLE edits (
    id INTEGER PRIMARY KEY, iteration INTEGER NOT NULL, parent INTEGER NOT NULL, title TEXT NOT NULL,
    note TEXT NOT NULL, evidence JSON NOT NULL, prompted_by JSON NOT NULL, status TEXT NOT NULL,
    reason TEXT NOT NULL, sha TEXT, effect REAL, error REAL, runs INTEGER NOT NULL,
    base JSON NOT NULL, origin TEXT NOT NULL, source INTEGER
);

CREATE TABLE mutants (
    id INTEGER PRIMARY KEY, parent INTEGER, sha TEXT NOT NULL, tree TEXT NOT NULL, edits JSON NOT NULL,
    title TEXT NOT NULL, status TEXT NOT NULL, reason TEXT NOT NULL, predicted REAL, predicted_error REAL,
    planned_pairs INTEGER NOT NULL, pairs INTEGER NOT NULL, gain REAL, error REAL,
    low REAL, high REAL, score REAL, spent_evaluations INTEGER NOT NULL, spent_usd REAL NOT NULL,
    removed JSON NOT NULL, alpha REAL NOT NULL, provisional BOOLEAN NOT NULL
);

CREATE TABLE claims (band INTEGER NOT NULL, item TEXT NOT NULL, digest TEXT NOT NULL,
    PRIMARY KEY (band, digest, item)) WITHOUT ROWID;
