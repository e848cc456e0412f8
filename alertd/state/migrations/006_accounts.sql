-- The marks of the rows that each watch has counted, in chunks. See alertd/tables/account.py.
CREATE TABLE account (
    source TEXT NOT NULL,
    low TEXT NOT NULL,  -- its first mark, which has more than 64 bits
    present BIGINT NOT NULL,
    total BIGINT NOT NULL,
    expires INTEGER,
    marks BYTEA NOT NULL,
    PRIMARY KEY (source, low)
);

-- For each source that an address hears, since when. As JSON.
ALTER TABLE address ADD COLUMN hears TEXT NOT NULL DEFAULT '{}';
ALTER TABLE address DROP COLUMN recipients;

-- Which server the hosts have in common behind a loopback address. See alertd/state/servers.py.
CREATE TABLE server (
    name TEXT PRIMARY KEY,
    lineage TEXT NOT NULL,
    instance TEXT NOT NULL,
    seen_at DOUBLE PRECISION NOT NULL
);
