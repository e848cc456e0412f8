-- Times are Unix seconds. Columns called `position`, `budget`, `details` and `letter` hold JSON.

CREATE TABLE source (
    name TEXT PRIMARY KEY,
    position TEXT NOT NULL,
    hold_until DOUBLE PRECISION NOT NULL  -- a backlog is being read: spend no budget on it yet
);

CREATE TABLE trouble (
    source TEXT PRIMARY KEY,
    subject TEXT NOT NULL,  -- the source itself, or the database that it shares with others
    since DOUBLE PRECISION NOT NULL,
    told_at DOUBLE PRECISION
);

CREATE TABLE address (
    address TEXT PRIMARY KEY,
    recipients TEXT NOT NULL,  -- the names of its sections, with spaces between
    budget TEXT NOT NULL
);

-- With a count of 0, only the memory that the kind was mailed.
CREATE TABLE tally (
    address TEXT NOT NULL,
    kind TEXT NOT NULL,
    source TEXT NOT NULL,
    nature TEXT NOT NULL,
    severity INTEGER NOT NULL,
    count BIGINT NOT NULL,
    since DOUBLE PRECISION NOT NULL,
    details TEXT,
    mailed_at DOUBLE PRECISION,
    mailed_count BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (address, kind)
);
CREATE INDEX tally_waiting ON tally (address, source) WHERE count > 0;

-- The one mail in flight for each address, and those that were refused for their content.
CREATE TABLE mail (
    address TEXT NOT NULL,
    id TEXT NOT NULL,
    letter TEXT NOT NULL,
    refused_at DOUBLE PRECISION,
    reply TEXT,
    PRIMARY KEY (address, id)
);
CREATE UNIQUE INDEX mail_in_flight ON mail (address) WHERE refused_at IS NULL;
