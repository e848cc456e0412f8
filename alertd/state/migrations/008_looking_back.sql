-- What a list of kinds goes by, so that their records need not be read. Empty in earlier rows.
ALTER TABLE kind ADD COLUMN happened_at DOUBLE PRECISION;
ALTER TABLE kind ADD COLUMN total BIGINT;
ALTER TABLE kind ADD COLUMN resolved_at DOUBLE PRECISION;
ALTER TABLE kind ADD COLUMN regressed_at DOUBLE PRECISION;
CREATE INDEX kind_listed ON kind (source, resolved_at, last_seen, kind, happened_at, total, regressed_at);
DROP INDEX kind_recent;

CREATE TABLE ignored (
    target TEXT PRIMARY KEY  -- a source, or a family
);

-- The mails that have named each family.
CREATE TABLE told (
    address TEXT NOT NULL,
    told_at DOUBLE PRECISION NOT NULL,
    family TEXT NOT NULL,
    events BIGINT NOT NULL,
    PRIMARY KEY (address, told_at, family)
);
INSERT INTO told SELECT address, mailed_at, family, sum(mailed_count) FROM tally
WHERE mailed_at IS NOT NULL GROUP BY address, mailed_at, family;

-- For an address that gets summaries: when the last one ended, and the events since.
CREATE TABLE summary (
    address TEXT PRIMARY KEY,
    since DOUBLE PRECISION NOT NULL,
    cleaned TEXT NOT NULL  -- JSON: the counters of rows at that time
);
CREATE TABLE summed (
    address TEXT NOT NULL,
    kind TEXT NOT NULL,
    title TEXT NOT NULL,
    source TEXT NOT NULL,
    events BIGINT NOT NULL,
    is_new INTEGER NOT NULL,
    is_back INTEGER NOT NULL,
    PRIMARY KEY (address, kind)
);

-- What has been learnt of the zone in which each source writes times. See kinds/moments.py.
CREATE TABLE zone (
    source TEXT PRIMARY KEY,
    known INTEGER,
    suspected INTEGER
);
