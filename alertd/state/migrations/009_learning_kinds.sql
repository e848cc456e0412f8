-- How many of a kind's events were quiet. The kind is quiet if all were.
ALTER TABLE kind ADD COLUMN quiet BIGINT NOT NULL DEFAULT 0;
DROP INDEX kind_listed;
CREATE INDEX kind_listed ON kind (
    source, resolved_at, last_seen, kind, happened_at, total, regressed_at, quiet
);

-- The families whose quiet events a person has made errors.
CREATE TABLE loud (
    family TEXT PRIMARY KEY,
    source TEXT NOT NULL
);

-- The ids whose events are counted under another kind's.
CREATE TABLE alias (
    kind TEXT PRIMARY KEY,
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    is_guess INTEGER NOT NULL  -- it rests on a sample that earlier rules have left
);
CREATE INDEX alias_target ON alias (target);
INSERT INTO alias SELECT stands_for, min(source), min(kind), 0 FROM kind
WHERE stands_for IS NOT NULL GROUP BY stands_for;
DROP INDEX kind_standing_for;
ALTER TABLE kind DROP COLUMN stands_for;

-- A few messages of each kind, which show where values stand. See kinds/learning/.
CREATE TABLE example (
    outline TEXT NOT NULL,  -- a checksum of what no value can change
    turn INTEGER NOT NULL,  -- higher than that of the outline's earlier examples
    kind TEXT NOT NULL,
    source TEXT NOT NULL,
    message TEXT NOT NULL,  -- masked
    is_learnt INTEGER NOT NULL,  -- the kind stands for all values
    PRIMARY KEY (outline, turn)
);
CREATE INDEX example_kind ON example (kind);
CREATE INDEX example_order ON example (outline, is_learnt, turn);

-- For moving all that a kind has to another.
CREATE INDEX tally_kind ON tally (kind);
CREATE INDEX told_family ON told (family);

-- The rules of reading, masking and grouping have changed, so earlier ones have made every kind.
UPDATE kind SET likeness = '';
