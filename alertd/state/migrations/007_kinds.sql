-- A tally with details but a count of 0 has been counted in a mail, and is yet to be named in one.
ALTER TABLE tally ADD COLUMN is_urgent INTEGER NOT NULL DEFAULT 0;
CREATE INDEX tally_unnamed ON tally (address) WHERE details IS NOT NULL;

-- For the kinds that earlier rules have made: what their sample comes to under today's, which is
-- empty until it has been worked out, and the id of today's that each has taken the place of.
ALTER TABLE kind ADD COLUMN likeness TEXT;
ALTER TABLE kind ADD COLUMN stands_for TEXT;
UPDATE kind SET likeness = '';
CREATE INDEX kind_earlier ON kind (source, likeness) WHERE likeness IS NOT NULL;
CREATE INDEX kind_standing_for ON kind (stands_for) WHERE stands_for IS NOT NULL;
