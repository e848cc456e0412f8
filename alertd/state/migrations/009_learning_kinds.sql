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

-- The places in each kind's message where a value may stand. See kinds/learning/.
CREATE TABLE place (
    pattern TEXT NOT NULL,  -- a checksum of all but that place
    kind TEXT NOT NULL,
    source TEXT NOT NULL,
    value TEXT NOT NULL,  -- masked
    turn INTEGER NOT NULL,  -- how many kinds had the pattern before this one
    is_learnt INTEGER NOT NULL,  -- the kind stands for all values of the pattern
    PRIMARY KEY (pattern, kind)
);
CREATE INDEX place_kind ON place (kind);

-- For moving all that a kind has to another.
CREATE INDEX tally_kind ON tally (kind);
CREATE INDEX told_family ON told (family);

-- The rules of reading, masking and grouping have changed, so earlier ones have made every kind.
UPDATE kind SET likeness = '';
