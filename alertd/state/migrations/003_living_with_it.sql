-- What has happened lately, whoever was told.
CREATE TABLE kind (
    kind TEXT PRIMARY KEY,
    source TEXT NOT NULL,
    last_seen DOUBLE PRECISION NOT NULL,
    record TEXT NOT NULL  -- JSON
);
CREATE INDEX kind_recent ON kind (source, last_seen);

CREATE TABLE mute (
    target TEXT PRIMARY KEY,  -- a source, or a family
    until DOUBLE PRECISION NOT NULL
);

-- The first mail about a family, which later ones refer to.
CREATE TABLE thread (
    address TEXT NOT NULL,
    family TEXT NOT NULL,
    message_id TEXT NOT NULL,
    subject TEXT NOT NULL,
    used_at DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (address, family)
);

CREATE TABLE counter (
    name TEXT NOT NULL,
    label TEXT NOT NULL,
    value BIGINT NOT NULL,
    PRIMARY KEY (name, label)
);

-- An alarm's raising, reminders and clearing are kinds of one family. Any other kind is its own.
ALTER TABLE tally ADD COLUMN family TEXT NOT NULL DEFAULT '';
UPDATE tally SET family = kind;

-- Refused mails that are tried again wait in line.
DROP INDEX mail_in_flight;
