-- From format 1 to format 2.
ALTER TABLE iterations ADD branch JSON NOT NULL DEFAULT '[]';
ALTER TABLE iterations ADD evidence JSON NOT NULL DEFAULT '[]';
ALTER TABLE iterations ADD rewrite INTEGER;
ALTER TABLE edits ADD base JSON NOT NULL DEFAULT '[]';
ALTER TABLE edits ADD origin TEXT NOT NULL DEFAULT 'proposal';
ALTER TABLE edits ADD source INTEGER;
ALTER TABLE mutants DROP sitting;
ALTER TABLE mutants ADD removed JSON NOT NULL DEFAULT '[]';
ALTER TABLE mutants ADD alpha REAL NOT NULL DEFAULT 0;
ALTER TABLE mutants ADD provisional BOOLEAN NOT NULL DEFAULT 0;
UPDATE texts SET text = compress(CAST(text AS BLOB));
UPDATE calls SET reply = compress(CAST(reply AS BLOB)) WHERE reply NOT NULL;
UPDATE evaluations SET details = compress(CAST(details AS BLOB));
UPDATE evaluations SET trace = compress(CAST(trace AS BLOB), details);
