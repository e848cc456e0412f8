CREATE TABLE cleaning (
    name TEXT PRIMARY KEY,
    record TEXT NOT NULL  -- JSON
);
