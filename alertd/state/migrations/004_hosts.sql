-- Used only where hosts share the state. The epoch rises each time that a job is taken.
CREATE TABLE lease (
    job TEXT PRIMARY KEY,
    host TEXT NOT NULL,
    holder TEXT NOT NULL,
    epoch BIGINT NOT NULL,
    expires DOUBLE PRECISION NOT NULL,
    trouble TEXT  -- that the owner has with it
);
