-- The conditions that hold. See alertd/conditions.py.
CREATE TABLE open_condition (
    id TEXT PRIMARY KEY,
    record TEXT NOT NULL  -- JSON
);

-- The outages wait there as they are, for alertd/upgrade/conditions.py to make records of them.
INSERT INTO open_condition
SELECT source, subject || ' ' || since || ' ' || coalesce(told_at, 0) FROM trouble;
DROP TABLE trouble;
