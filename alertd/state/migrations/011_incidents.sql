-- See alertd/incidents.py.
CREATE TABLE incident (
    id TEXT PRIMARY KEY,
    host TEXT NOT NULL,  -- empty unless several share the state
    began DOUBLE PRECISION NOT NULL,
    ended DOUBLE PRECISION,
    record TEXT NOT NULL  -- JSON
);
CREATE INDEX incident_open ON incident (host) WHERE ended IS NULL;

-- A count that belongs to an incident goes with that one's next mail, or by itself at `held_until`.
ALTER TABLE tally ADD COLUMN incident TEXT NOT NULL DEFAULT '';
ALTER TABLE tally ADD COLUMN held_until DOUBLE PRECISION NOT NULL DEFAULT 0;
CREATE INDEX tally_family ON tally (family);

-- When the kind was last mailed as news. The longer ago that is, the longer its repeats wait.
ALTER TABLE tally ADD COLUMN known_since DOUBLE PRECISION;
UPDATE tally SET known_since = mailed_at;
ALTER TABLE tally DROP COLUMN mailed_count;

-- The quiet kinds that each address's next summary is to name.
CREATE TABLE new_quiet (
    address TEXT NOT NULL,
    kind TEXT NOT NULL,
    since DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (address, kind)
);
