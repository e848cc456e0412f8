-- A source that came by `alertd move-state` keeps the ids that its kinds had.
ALTER TABLE source ADD COLUMN is_moved INTEGER NOT NULL DEFAULT 0;
