CREATE SCHEMA alertd;
CREATE TABLE alertd.address (
    address text NOT NULL,
    recipients text NOT NULL,
    budget text NOT NULL
);
CREATE TABLE alertd.cleaning (
    name text NOT NULL,
    record text NOT NULL
);
CREATE TABLE alertd.counter (
    name text NOT NULL,
    label text NOT NULL,
    value bigint NOT NULL
);
CREATE TABLE alertd.format (
    version integer
);
CREATE TABLE alertd.kind (
    kind text NOT NULL,
    source text NOT NULL,
    last_seen double precision NOT NULL,
    record text NOT NULL
);
CREATE TABLE alertd.lease (
    job text NOT NULL,
    host text NOT NULL,
    holder text NOT NULL,
    epoch bigint NOT NULL,
    expires double precision NOT NULL,
    trouble text
);
CREATE TABLE alertd.mail (
    address text NOT NULL,
    id text NOT NULL,
    letter text NOT NULL,
    refused_at double precision,
    reply text
);
CREATE TABLE alertd.mute (
    target text NOT NULL,
    until double precision NOT NULL
);
CREATE TABLE alertd.source (
    name text NOT NULL,
    "position" text NOT NULL,
    hold_until double precision NOT NULL
);
CREATE TABLE alertd.tally (
    address text NOT NULL,
    kind text NOT NULL,
    source text NOT NULL,
    nature text NOT NULL,
    severity integer NOT NULL,
    count bigint NOT NULL,
    since double precision NOT NULL,
    details text,
    mailed_at double precision,
    mailed_count bigint DEFAULT 0 NOT NULL,
    family text DEFAULT ''::text NOT NULL
);
CREATE TABLE alertd.thread (
    address text NOT NULL,
    family text NOT NULL,
    message_id text NOT NULL,
    subject text NOT NULL,
    used_at double precision NOT NULL
);
CREATE TABLE alertd.trouble (
    source text NOT NULL,
    subject text NOT NULL,
    since double precision NOT NULL,
    told_at double precision
);
INSERT INTO alertd.address VALUES ('ops@example.com', 'ops', '{"full_at":1800003235.9550552,"sent":[1800000000.0,1800000000.0,1800000000.0,1800000000.0,1800000000.0,1800000000.0,1800000000.0,1800000000.0],"written_at":1800000000.0}');
INSERT INTO alertd.cleaning VALUES ('clean.logs@one', '{"began":1798707748.0927703,"updated":1798707748.1870723,"settings":"a2121b1439272d49","error":"there is no table or view logs. Check `table`, and the database.","failing_since":1798707748.187044,"final":true}');
INSERT INTO alertd.counter VALUES ('rows_cleaned', 'clean.logs', 0);
INSERT INTO alertd.counter VALUES ('mails_refused', 'ops@example.com', 1);
INSERT INTO alertd.counter VALUES ('mails_sent', 'ops@example.com', 8);
INSERT INTO alertd.format VALUES (4);
INSERT INTO alertd.kind VALUES ('adc53ba6599105358ed0.1', 'watch.errors', 1800000000, '{"tally":{"kind":"adc53ba6599105358ed0.1","source":"watch.errors","place":"table errors in database app on one","title":"Won at the casino","severity":40,"count":1,"first_time":"2026-01-01T10:00:02","last_time":"2026-01-01T10:00:02","key_name":"id","first_key":4,"last_key":4,"sample":{"message":"Won at the casino"}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{"500000":1}}');
INSERT INTO alertd.kind VALUES ('c3e649d7bb5f5495ef02.1', 'query.stuck', 1800000000, '{"tally":{"kind":"c3e649d7bb5f5495ef02.1","source":"query.stuck","place":"query stuck in database app","title":"stuck: name = export","severity":40,"count":1,"nature":"alarm","level":"error","first_time":"2027-01-15T08:00:00Z","last_time":"2027-01-15T08:00:00Z","sample":{"message":"","fields":[["name","export"]]}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{"500000":1}}');
INSERT INTO alertd.kind VALUES ('b65c5e6b09d0ec8f7917.1', 'watch.errors', 1800000000, '{"tally":{"kind":"b65c5e6b09d0ec8f7917.1","source":"watch.errors","place":"table errors in database app on one","title":"Cache is cold","severity":40,"count":1,"first_time":"2026-01-01T10:00:04","last_time":"2026-01-01T10:00:04","key_name":"id","first_key":8,"last_key":8,"sample":{"message":"Cache is cold"}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{"500000":1}}');
INSERT INTO alertd.kind VALUES ('3d2eb5bc1777933b8073.1', 'watch.events', 1800000000, '{"tally":{"kind":"3d2eb5bc1777933b8073.1","source":"watch.events","place":"table events in database app on one","title":"Queue is long","severity":40,"count":1,"first_time":"2026-01-01T10:00:05","last_time":"2026-01-01T10:00:05","key_name":"id","first_key":"key-5-5","last_key":"key-5-5","sample":{"message":"Queue is long"}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{"500000":1}}');
INSERT INTO alertd.kind VALUES ('b4a241bbb3497c27a716.1', 'watch.errors', 1800000000, '{"tally":{"kind":"b4a241bbb3497c27a716.1","source":"watch.errors","place":"table errors in database app on one","title":"Order 3 failed","severity":40,"count":3,"first_time":"2026-01-01T10:00:00","last_time":"2026-01-01T10:00:07","key_name":"id","first_key":0,"last_key":14,"sample":{"message":"Order 3 failed"},"variants":["Order 1 failed","Order 2 failed"]},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{"500000":3}}');
INSERT INTO alertd.kind VALUES ('67f7b3cea26818cc9b21.1', 'watch.errors', 1800000000, '{"tally":{"kind":"67f7b3cea26818cc9b21.1","source":"watch.errors","place":"table errors in database app on one","title":"Disk is noisy","severity":40,"count":2,"first_time":"2026-01-01T10:00:01","last_time":"2026-01-01T10:00:08","key_name":"id","first_key":2,"last_key":16,"sample":{"message":"Disk is noisy"}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{"500000":2}}');
INSERT INTO alertd.kind VALUES ('4006acb2785db8f15cef.1', 'watch.errors', 1800000000, '{"tally":{"kind":"4006acb2785db8f15cef.1","source":"watch.errors","place":"table errors in database app on one","title":"Never mailed","severity":40,"count":1,"first_time":"2026-01-01T10:00:09","last_time":"2026-01-01T10:00:09","key_name":"id","first_key":18,"last_key":18,"sample":{"message":"Never mailed"}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{"500000":1}}');
INSERT INTO alertd.kind VALUES ('2ae0c4a7802d04248982.1', 'watch.events', 1800000000, '{"tally":{"kind":"2ae0c4a7802d04248982.1","source":"watch.events","place":"table events in database app on one","title":"Login timed out","severity":40,"count":2,"first_time":"2026-01-01T10:00:03","last_time":"2026-01-01T10:00:10","key_name":"id","first_key":"key-1-3","last_key":"key-0-10","sample":{"message":"Login timed out"}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{"500000":2}}');
INSERT INTO alertd.lease VALUES ('clean.logs@one', 'one', 'one', 1, 0, NULL);
INSERT INTO alertd.lease VALUES ('watch.errors@one', 'one', 'one', 1, 0, NULL);
INSERT INTO alertd.lease VALUES ('watch.events@one', 'one', 'one', 1, 0, NULL);
INSERT INTO alertd.lease VALUES ('query.stuck@one', 'one', 'one', 1, 0, NULL);
INSERT INTO alertd.lease VALUES ('mail.ops@example.com', 'one', 'one', 1, 0, NULL);
INSERT INTO alertd.mail VALUES ('ops@example.com', '<104f3318867482a86c4b9f42@example.com>', '{"id":"<104f3318867482a86c4b9f42@example.com>","written_at":1800000000.0,"entries":[{"tally":{"kind":"adc53ba6599105358ed0.1","source":"watch.errors","place":"table errors in database app on one","title":"Won at the casino","severity":40,"count":1,"first_time":"2026-01-01T10:00:02","last_time":"2026-01-01T10:00:02","key_name":"id","first_key":4,"last_key":4,"sample":{"message":"Won at the casino"}}}]}', 1800000000, '554 spam');
INSERT INTO alertd.mute VALUES ('67f7b3cea26818cc9b21.1', 1800007200);
INSERT INTO alertd.source VALUES ('query.stuck@one', '{"by_family":{"c3e649d7bb5f5495ef02.1":{"since":1800000000.0,"title":"stuck: name = export","is_raised":true,"told":{"ops@example.com":1800000000.0}}},"key":["name"]}', 0);
INSERT INTO alertd.source VALUES ('watch.errors@one', '{"origin":["sqlite","SITE/app.db","`errors`","key","id"],"cursor":18,"gaps":[[-9223372036854775807,-1,1800000000.0],[1,1,1800000000.0],[3,3,1800000000.0],[5,7,1800000000.0],[9,11,1800000000.0],[13,13,1800000000.0],[15,15,1800000000.0],[17,17,1800000000.0]],"witnesses":[[0,1767261600.0,3476496815],[2,1767261601.0,831515547],[4,1767261602.0,2034237218],[8,1767261604.0,3818292679],[12,1767261606.0,1102587468],[14,1767261607.0,2366777042],[16,1767261608.0,831515547],[18,1767261609.0,182580393]],"marks":"(''created_at'', ''TEXT'') message"}', 0);
INSERT INTO alertd.source VALUES ('watch.errors', '', 0);
INSERT INTO alertd.source VALUES ('watch.events@one', '{"origin":["sqlite","SITE/app.db","`events`","time","created_at"],"floor":[1767261010000000,-4294967296],"seen":[[1767261603000000,1345132683,1],[1767261605000000,3192329570,1],[1767261610000000,74165622,1]],"basis":"id","anchor":1767261610000000,"anchored_at":1800000000.0}', 0);
INSERT INTO alertd.source VALUES ('watch.events', '', 0);
INSERT INTO alertd.tally VALUES ('ops@example.com', 'adc53ba6599105358ed0.1', 'watch.errors', 'error', 40, 0, 1800000000, NULL, 1800000000, 1, 'adc53ba6599105358ed0.1');
INSERT INTO alertd.tally VALUES ('ops@example.com', 'b65c5e6b09d0ec8f7917.1', 'watch.errors', 'error', 40, 0, 1800000000, NULL, 1800000000, 1, 'b65c5e6b09d0ec8f7917.1');
INSERT INTO alertd.tally VALUES ('ops@example.com', '3d2eb5bc1777933b8073.1', 'watch.events', 'error', 40, 0, 1800000000, NULL, 1800000000, 1, '3d2eb5bc1777933b8073.1');
INSERT INTO alertd.tally VALUES ('ops@example.com', 'b4a241bbb3497c27a716.1', 'watch.errors', 'error', 40, 2, 1800000000, '{"kind":"b4a241bbb3497c27a716.1","source":"watch.errors","place":"table errors in database app on one","title":"Order 3 failed","severity":40,"count":2,"first_time":"2026-01-01T10:00:06","last_time":"2026-01-01T10:00:07","key_name":"id","first_key":12,"last_key":14,"sample":{"message":"Order 3 failed"},"variants":["Order 2 failed"]}', 1800000000, 1, 'b4a241bbb3497c27a716.1');
INSERT INTO alertd.tally VALUES ('ops@example.com', '67f7b3cea26818cc9b21.1', 'watch.errors', 'error', 40, 1, 1800000000, '{"kind":"67f7b3cea26818cc9b21.1","source":"watch.errors","place":"table errors in database app on one","title":"Disk is noisy","severity":40,"count":1,"first_time":"2026-01-01T10:00:08","last_time":"2026-01-01T10:00:08","key_name":"id","first_key":16,"last_key":16,"sample":{"message":"Disk is noisy"}}', 1800000000, 1, '67f7b3cea26818cc9b21.1');
INSERT INTO alertd.tally VALUES ('ops@example.com', '4006acb2785db8f15cef.1', 'watch.errors', 'error', 40, 1, 1800000000, '{"kind":"4006acb2785db8f15cef.1","source":"watch.errors","place":"table errors in database app on one","title":"Never mailed","severity":40,"count":1,"first_time":"2026-01-01T10:00:09","last_time":"2026-01-01T10:00:09","key_name":"id","first_key":18,"last_key":18,"sample":{"message":"Never mailed"}}', NULL, 0, '4006acb2785db8f15cef.1');
INSERT INTO alertd.tally VALUES ('ops@example.com', '2ae0c4a7802d04248982.1', 'watch.events', 'error', 40, 1, 1800000000, '{"kind":"2ae0c4a7802d04248982.1","source":"watch.events","place":"table events in database app on one","title":"Login timed out","severity":40,"count":1,"first_time":"2026-01-01T10:00:10","last_time":"2026-01-01T10:00:10","key_name":"id","first_key":"key-0-10","last_key":"key-0-10","sample":{"message":"Login timed out"}}', 1800000000, 1, '2ae0c4a7802d04248982.1');
INSERT INTO alertd.thread VALUES ('ops@example.com', 'c3e649d7bb5f5495ef02.1', '<56168401b4bf2dc3793264c9@example.com>', '[stuck] Alarm: stuck: name = export', 1800000000);
INSERT INTO alertd.thread VALUES ('ops@example.com', 'b4a241bbb3497c27a716.1', '<6ce1849ad5b97688d20356b4@example.com>', '[errors] Order 1 failed', 1800000000);
INSERT INTO alertd.thread VALUES ('ops@example.com', '67f7b3cea26818cc9b21.1', '<4665a0e727b3377e4b67e371@example.com>', '[errors] Disk is noisy', 1800000000);
INSERT INTO alertd.thread VALUES ('ops@example.com', 'adc53ba6599105358ed0.1', '<104f3318867482a86c4b9f42@example.com>', '[errors] Won at the casino', 1800000000);
INSERT INTO alertd.thread VALUES ('ops@example.com', '2ae0c4a7802d04248982.1', '<3784b7f2ef86f33c35fb303b@example.com>', '[events] Login timed out', 1800000000);
INSERT INTO alertd.thread VALUES ('ops@example.com', 'b65c5e6b09d0ec8f7917.1', '<e52d82c7b55c31fbdc5578cb@example.com>', '[errors] Cache is cold', 1800000000);
INSERT INTO alertd.thread VALUES ('ops@example.com', '3d2eb5bc1777933b8073.1', '<8d8a4fae3ee10cfcf3c44228@example.com>', '[events] Queue is long', 1800000000);
INSERT INTO alertd.trouble VALUES ('clean.logs@one', 'clean.logs@one', 1798707748.187044, 1800000000);
ALTER TABLE ONLY alertd.address
    ADD CONSTRAINT address_pkey PRIMARY KEY (address);
ALTER TABLE ONLY alertd.cleaning
    ADD CONSTRAINT cleaning_pkey PRIMARY KEY (name);
ALTER TABLE ONLY alertd.counter
    ADD CONSTRAINT counter_pkey PRIMARY KEY (name, label);
ALTER TABLE ONLY alertd.kind
    ADD CONSTRAINT kind_pkey PRIMARY KEY (kind);
ALTER TABLE ONLY alertd.lease
    ADD CONSTRAINT lease_pkey PRIMARY KEY (job);
ALTER TABLE ONLY alertd.mail
    ADD CONSTRAINT mail_pkey PRIMARY KEY (address, id);
ALTER TABLE ONLY alertd.mute
    ADD CONSTRAINT mute_pkey PRIMARY KEY (target);
ALTER TABLE ONLY alertd.source
    ADD CONSTRAINT source_pkey PRIMARY KEY (name);
ALTER TABLE ONLY alertd.tally
    ADD CONSTRAINT tally_pkey PRIMARY KEY (address, kind);
ALTER TABLE ONLY alertd.thread
    ADD CONSTRAINT thread_pkey PRIMARY KEY (address, family);
ALTER TABLE ONLY alertd.trouble
    ADD CONSTRAINT trouble_pkey PRIMARY KEY (source);
CREATE INDEX kind_recent ON alertd.kind USING btree (source, last_seen);
CREATE INDEX tally_waiting ON alertd.tally USING btree (address, source) WHERE (count > 0);
