CREATE SCHEMA alertd;
CREATE TABLE alertd.account (
    source text NOT NULL,
    low text NOT NULL,
    present bigint NOT NULL,
    total bigint NOT NULL,
    expires integer,
    marks bytea NOT NULL
);
CREATE TABLE alertd.address (
    address text NOT NULL,
    budget text NOT NULL,
    hears text DEFAULT '{}'::text NOT NULL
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
CREATE TABLE alertd.ignored (
    target text NOT NULL
);
CREATE TABLE alertd.kind (
    kind text NOT NULL,
    source text NOT NULL,
    last_seen double precision NOT NULL,
    record text NOT NULL,
    likeness text,
    stands_for text,
    happened_at double precision,
    total bigint,
    resolved_at double precision,
    regressed_at double precision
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
CREATE TABLE alertd.server (
    name text NOT NULL,
    lineage text NOT NULL,
    instance text NOT NULL,
    seen_at double precision NOT NULL
);
CREATE TABLE alertd.source (
    name text NOT NULL,
    "position" text NOT NULL,
    hold_until double precision NOT NULL,
    is_moved integer DEFAULT 0 NOT NULL
);
CREATE TABLE alertd.summary (
    address text NOT NULL,
    since double precision NOT NULL,
    cleaned text NOT NULL
);
CREATE TABLE alertd.summed (
    address text NOT NULL,
    kind text NOT NULL,
    title text NOT NULL,
    source text NOT NULL,
    events bigint NOT NULL,
    is_new integer NOT NULL,
    is_back integer NOT NULL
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
    family text DEFAULT ''::text NOT NULL,
    is_urgent integer DEFAULT 0 NOT NULL
);
CREATE TABLE alertd.thread (
    address text NOT NULL,
    family text NOT NULL,
    message_id text NOT NULL,
    subject text NOT NULL,
    used_at double precision NOT NULL
);
CREATE TABLE alertd.told (
    address text NOT NULL,
    told_at double precision NOT NULL,
    family text NOT NULL,
    events bigint NOT NULL
);
CREATE TABLE alertd.trouble (
    source text NOT NULL,
    subject text NOT NULL,
    since double precision NOT NULL,
    told_at double precision
);
CREATE TABLE alertd.zone (
    source text NOT NULL,
    known integer,
    suspected integer
);
INSERT INTO alertd.account VALUES ('watch.errors@one', '2537954955', 8, 15240796831, NULL, '\x7801636040000e8606088771ba9b5c374c9c31d75ee02a8cc394aee3bd07c661f1d2883801e330f76f9acf06e330d56b5eb900e330be11179e03e7245bf0480100b43c0d80');
INSERT INTO alertd.account VALUES ('watch.events@one', '19807910793278600478305622155', 3, 4611775439, NULL, '\x7801636040006686030c3b9c77da7c5709d095e8868933e549feb90ee3b0b8a9cc100100c9e50865');
INSERT INTO alertd.address VALUES ('ops@example.com', '{"full_at":1800003235.9550552,"sent":[1800000000.0,1800000000.0,1800000000.0,1800000000.0,1800000000.0,1800000000.0,1800000000.0,1800000000.0],"written_at":1800000000.0}', '{" 0": 1800000000.0, "watch.errors 0": 1800000000.0, "watch.events 0": 1800000000.0, "query.stuck 0": 1800000000.0, "clean.logs 0": 1800000000.0}');
INSERT INTO alertd.cleaning VALUES ('clean.logs@one', '{"began":1798749623.5207112,"updated":1798749623.5846725,"settings":"ab33195861e7425d","error":"there is no table or view \"logs\". Check `table`, and the database.","failing_since":1798749623.5846384,"final":true}');
INSERT INTO alertd.counter VALUES ('mails_refused', 'ops@example.com', 1);
INSERT INTO alertd.counter VALUES ('rows_cleaned', 'clean.logs', 0);
INSERT INTO alertd.counter VALUES ('mails_sent', 'ops@example.com', 8);
INSERT INTO alertd.format VALUES (8);
INSERT INTO alertd.kind VALUES ('adc53ba6599105358ed0.1', 'watch.errors', 1800000000, '{"tally":{"kind":"adc53ba6599105358ed0.1","source":"watch.errors","place":"table errors in database app on one","title":"Won at the casino","severity":40,"count":1,"first_time":"2026-01-01T10:00:02","last_time":"2026-01-01T10:00:02","key_name":"id","first_key":4,"last_key":4,"sample":{"message":"Won at the casino"}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{},"began":1767261602.0,"latest":[[1767261602.0,4]]}', NULL, NULL, 1767261602, 1, NULL, NULL);
INSERT INTO alertd.kind VALUES ('b65c5e6b09d0ec8f7917.1', 'watch.errors', 1800000000, '{"tally":{"kind":"b65c5e6b09d0ec8f7917.1","source":"watch.errors","place":"table errors in database app on one","title":"Cache is cold","severity":40,"count":1,"first_time":"2026-01-01T10:00:04","last_time":"2026-01-01T10:00:04","key_name":"id","first_key":8,"last_key":8,"sample":{"message":"Cache is cold"}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{},"began":1767261604.0,"latest":[[1767261604.0,8]]}', NULL, NULL, 1767261604, 1, NULL, NULL);
INSERT INTO alertd.kind VALUES ('3d2eb5bc1777933b8073.1', 'watch.events', 1800000000, '{"tally":{"kind":"3d2eb5bc1777933b8073.1","source":"watch.events","place":"table events in database app on one","title":"Queue is long","severity":40,"count":1,"first_time":"2026-01-01T10:00:05","last_time":"2026-01-01T10:00:05","key_name":"id","first_key":"key-5-5","last_key":"key-5-5","sample":{"message":"Queue is long"}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{},"began":1767261605.0,"latest":[[1767261605.0,"key-5-5"]]}', NULL, NULL, 1767261605, 1, NULL, NULL);
INSERT INTO alertd.kind VALUES ('c3e649d7bb5f5495ef02.1', 'query.stuck', 1800000000, '{"tally":{"kind":"c3e649d7bb5f5495ef02.1","source":"query.stuck","place":"query stuck in database app on one","title":"stuck: name = export","severity":40,"count":1,"nature":"alarm","level":"error","first_time":"2027-01-15T08:00:00Z","last_time":"2027-01-15T08:00:00Z","sample":{"message":"","fields":[["name","export"]]}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{"500000":1},"by_day":{"739996":1},"began":1800000000.0,"latest":[[1800000000.0,null]]}', NULL, NULL, 1800000000, 1, NULL, NULL);
INSERT INTO alertd.kind VALUES ('b4a241bbb3497c27a716.1', 'watch.errors', 1800000000, '{"tally":{"kind":"b4a241bbb3497c27a716.1","source":"watch.errors","place":"table errors in database app on one","title":"Order 3 failed","severity":40,"count":3,"first_time":"2026-01-01T10:00:00","last_time":"2026-01-01T10:00:07","key_name":"id","first_key":0,"last_key":14,"sample":{"message":"Order 3 failed"},"variants":["Order 1 failed","Order 2 failed"]},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{},"began":1767261600.0,"latest":[[1767261600.0,0],[1767261606.0,12],[1767261607.0,14]]}', NULL, NULL, 1767261607, 3, NULL, NULL);
INSERT INTO alertd.kind VALUES ('67f7b3cea26818cc9b21.1', 'watch.errors', 1800000000, '{"tally":{"kind":"67f7b3cea26818cc9b21.1","source":"watch.errors","place":"table errors in database app on one","title":"Disk is noisy","severity":40,"count":2,"first_time":"2026-01-01T10:00:01","last_time":"2026-01-01T10:00:08","key_name":"id","first_key":2,"last_key":16,"sample":{"message":"Disk is noisy"}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{},"began":1767261601.0,"latest":[[1767261601.0,2],[1767261608.0,16]]}', NULL, NULL, 1767261608, 2, NULL, NULL);
INSERT INTO alertd.kind VALUES ('4006acb2785db8f15cef.1', 'watch.errors', 1800000000, '{"tally":{"kind":"4006acb2785db8f15cef.1","source":"watch.errors","place":"table errors in database app on one","title":"Never mailed","severity":40,"count":1,"first_time":"2026-01-01T10:00:09","last_time":"2026-01-01T10:00:09","key_name":"id","first_key":18,"last_key":18,"sample":{"message":"Never mailed"}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{},"began":1767261609.0,"latest":[[1767261609.0,18]]}', NULL, NULL, 1767261609, 1, NULL, NULL);
INSERT INTO alertd.kind VALUES ('2ae0c4a7802d04248982.1', 'watch.events', 1800000000, '{"tally":{"kind":"2ae0c4a7802d04248982.1","source":"watch.events","place":"table events in database app on one","title":"Login timed out","severity":40,"count":2,"first_time":"2026-01-01T10:00:03","last_time":"2026-01-01T10:00:10","key_name":"id","first_key":"key-1-3","last_key":"key-0-10","sample":{"message":"Login timed out"}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{},"began":1767261603.0,"latest":[[1767261603.0,"key-1-3"],[1767261610.0,"key-0-10"]]}', NULL, NULL, 1767261610, 2, NULL, NULL);
INSERT INTO alertd.lease VALUES ('clean.logs@one', 'one', 'one', 1, 0, NULL);
INSERT INTO alertd.lease VALUES ('watch.errors@one', 'one', 'one', 1, 0, NULL);
INSERT INTO alertd.lease VALUES ('watch.events@one', 'one', 'one', 1, 0, NULL);
INSERT INTO alertd.lease VALUES ('query.stuck@one', 'one', 'one', 1, 0, NULL);
INSERT INTO alertd.lease VALUES ('cleanings@one', 'one', 'one', 1, 0, NULL);
INSERT INTO alertd.lease VALUES ('mail.ops@example.com', 'one', 'one', 1, 0, NULL);
INSERT INTO alertd.mail VALUES ('ops@example.com', '<0e235b8da56c9d02f496a065@example.com>', '{"id":"<0e235b8da56c9d02f496a065@example.com>","written_at":1800000000.0,"entries":[{"tally":{"kind":"adc53ba6599105358ed0.1","source":"watch.errors","place":"table errors in database app on one","title":"Won at the casino","severity":40,"count":1,"first_time":"2026-01-01T10:00:02","last_time":"2026-01-01T10:00:02","key_name":"id","first_key":4,"last_key":4,"sample":{"message":"Won at the casino"}}}]}', 1800000000, '554 spam');
INSERT INTO alertd.mute VALUES ('67f7b3cea26818cc9b21.1', 1800007200);
INSERT INTO alertd.source VALUES ('query.stuck@one', '{"by_family":{"c3e649d7bb5f5495ef02.1":{"since":1800000000.0,"title":"stuck: name = export","is_raised":true,"told":{"ops@example.com":1800000000.0}}},"key":["name"]}', 0, 0);
INSERT INTO alertd.source VALUES ('query.stuck', '', 0, 0);
INSERT INTO alertd.source VALUES ('watch.errors@one', '{"origin":["sqlite","SITE/app.db","`errors`","key","id"],"marked_by":"integer ; id ; created_at ","next":81604378624,"last_counted":[[0,3476496815],[2,831515547],[4,2034237218],[8,3818292679],[12,1102587468],[14,2366777042],[16,831515547],[18,182580393]],"audited_at":1800000000.0,"rested_at":1799999940.2505233}', 0, 0);
INSERT INTO alertd.source VALUES ('watch.errors', '', 0, 0);
INSERT INTO alertd.source VALUES ('watch.events@one', '{"origin":["sqlite","SITE/app.db","`events`","time","created_at"],"marked_by":"text ; id ","next":19807910793278600511320227840,"audited_at":1800000000.0,"rested_at":1799999940.5313609}', 0, 0);
INSERT INTO alertd.source VALUES ('watch.events', '', 0, 0);
INSERT INTO alertd.tally VALUES ('ops@example.com', '3d2eb5bc1777933b8073.1', 'watch.events', 'error', 40, 0, 1800000000, NULL, 1800000000, 1, '3d2eb5bc1777933b8073.1', 0);
INSERT INTO alertd.tally VALUES ('ops@example.com', 'adc53ba6599105358ed0.1', 'watch.errors', 'error', 40, 0, 1800000000, NULL, 1800000000, 1, 'adc53ba6599105358ed0.1', 0);
INSERT INTO alertd.tally VALUES ('ops@example.com', 'b65c5e6b09d0ec8f7917.1', 'watch.errors', 'error', 40, 0, 1800000000, NULL, 1800000000, 1, 'b65c5e6b09d0ec8f7917.1', 0);
INSERT INTO alertd.tally VALUES ('ops@example.com', 'b4a241bbb3497c27a716.1', 'watch.errors', 'error', 40, 2, 1800000000, '{"kind":"b4a241bbb3497c27a716.1","source":"watch.errors","place":"table errors in database app on one","title":"Order 3 failed","severity":40,"count":2,"first_time":"2026-01-01T10:00:06","last_time":"2026-01-01T10:00:07","key_name":"id","first_key":12,"last_key":14,"sample":{"message":"Order 3 failed"},"variants":["Order 2 failed"]}', 1800000000, 1, 'b4a241bbb3497c27a716.1', 0);
INSERT INTO alertd.tally VALUES ('ops@example.com', '67f7b3cea26818cc9b21.1', 'watch.errors', 'error', 40, 1, 1800000000, '{"kind":"67f7b3cea26818cc9b21.1","source":"watch.errors","place":"table errors in database app on one","title":"Disk is noisy","severity":40,"count":1,"first_time":"2026-01-01T10:00:08","last_time":"2026-01-01T10:00:08","key_name":"id","first_key":16,"last_key":16,"sample":{"message":"Disk is noisy"}}', 1800000000, 1, '67f7b3cea26818cc9b21.1', 0);
INSERT INTO alertd.tally VALUES ('ops@example.com', '4006acb2785db8f15cef.1', 'watch.errors', 'error', 40, 1, 1800000000, '{"kind":"4006acb2785db8f15cef.1","source":"watch.errors","place":"table errors in database app on one","title":"Never mailed","severity":40,"count":1,"first_time":"2026-01-01T10:00:09","last_time":"2026-01-01T10:00:09","key_name":"id","first_key":18,"last_key":18,"sample":{"message":"Never mailed"}}', NULL, 0, '4006acb2785db8f15cef.1', 0);
INSERT INTO alertd.tally VALUES ('ops@example.com', '2ae0c4a7802d04248982.1', 'watch.events', 'error', 40, 1, 1800000000, '{"kind":"2ae0c4a7802d04248982.1","source":"watch.events","place":"table events in database app on one","title":"Login timed out","severity":40,"count":1,"first_time":"2026-01-01T10:00:10","last_time":"2026-01-01T10:00:10","key_name":"id","first_key":"key-0-10","last_key":"key-0-10","sample":{"message":"Login timed out"}}', 1800000000, 1, '2ae0c4a7802d04248982.1', 0);
INSERT INTO alertd.thread VALUES ('ops@example.com', 'b4a241bbb3497c27a716.1', '<6b4d8bde1c914a32d01af656@example.com>', '[errors] Order 1 failed', 1800000000);
INSERT INTO alertd.thread VALUES ('ops@example.com', '67f7b3cea26818cc9b21.1', '<4de59082f9f56e406ae2fb2c@example.com>', '[errors] Disk is noisy', 1800000000);
INSERT INTO alertd.thread VALUES ('ops@example.com', 'adc53ba6599105358ed0.1', '<0e235b8da56c9d02f496a065@example.com>', '[errors] Won at the casino', 1800000000);
INSERT INTO alertd.thread VALUES ('ops@example.com', '2ae0c4a7802d04248982.1', '<31610085a681186367c40879@example.com>', '[events] Login timed out', 1800000000);
INSERT INTO alertd.thread VALUES ('ops@example.com', 'b65c5e6b09d0ec8f7917.1', '<a0edf5289b4f8a292c8e4ee5@example.com>', '[errors] Cache is cold', 1800000000);
INSERT INTO alertd.thread VALUES ('ops@example.com', '3d2eb5bc1777933b8073.1', '<ddfe747d3376be1804ce7cf7@example.com>', '[events] Queue is long', 1800000000);
INSERT INTO alertd.thread VALUES ('ops@example.com', 'c3e649d7bb5f5495ef02.1', '<d251e6a60e00be6e4937face@example.com>', '[stuck] Alarm: stuck: name = export', 1800000000);
INSERT INTO alertd.told VALUES ('ops@example.com', 1800000000, 'b4a241bbb3497c27a716.1', 1);
INSERT INTO alertd.told VALUES ('ops@example.com', 1800000000, '67f7b3cea26818cc9b21.1', 1);
INSERT INTO alertd.told VALUES ('ops@example.com', 1800000000, '2ae0c4a7802d04248982.1', 1);
INSERT INTO alertd.told VALUES ('ops@example.com', 1800000000, 'b65c5e6b09d0ec8f7917.1', 1);
INSERT INTO alertd.told VALUES ('ops@example.com', 1800000000, '3d2eb5bc1777933b8073.1', 1);
INSERT INTO alertd.told VALUES ('ops@example.com', 1800000000, 'c3e649d7bb5f5495ef02.1', 1);
INSERT INTO alertd.trouble VALUES ('clean.logs@one', 'clean.logs@one', 1798749623.5846384, 1800000000);
ALTER TABLE ONLY alertd.account
    ADD CONSTRAINT account_pkey PRIMARY KEY (source, low);
ALTER TABLE ONLY alertd.address
    ADD CONSTRAINT address_pkey PRIMARY KEY (address);
ALTER TABLE ONLY alertd.cleaning
    ADD CONSTRAINT cleaning_pkey PRIMARY KEY (name);
ALTER TABLE ONLY alertd.counter
    ADD CONSTRAINT counter_pkey PRIMARY KEY (name, label);
ALTER TABLE ONLY alertd.ignored
    ADD CONSTRAINT ignored_pkey PRIMARY KEY (target);
ALTER TABLE ONLY alertd.kind
    ADD CONSTRAINT kind_pkey PRIMARY KEY (kind);
ALTER TABLE ONLY alertd.lease
    ADD CONSTRAINT lease_pkey PRIMARY KEY (job);
ALTER TABLE ONLY alertd.mail
    ADD CONSTRAINT mail_pkey PRIMARY KEY (address, id);
ALTER TABLE ONLY alertd.mute
    ADD CONSTRAINT mute_pkey PRIMARY KEY (target);
ALTER TABLE ONLY alertd.server
    ADD CONSTRAINT server_pkey PRIMARY KEY (name);
ALTER TABLE ONLY alertd.source
    ADD CONSTRAINT source_pkey PRIMARY KEY (name);
ALTER TABLE ONLY alertd.summary
    ADD CONSTRAINT summary_pkey PRIMARY KEY (address);
ALTER TABLE ONLY alertd.summed
    ADD CONSTRAINT summed_pkey PRIMARY KEY (address, kind);
ALTER TABLE ONLY alertd.tally
    ADD CONSTRAINT tally_pkey PRIMARY KEY (address, kind);
ALTER TABLE ONLY alertd.thread
    ADD CONSTRAINT thread_pkey PRIMARY KEY (address, family);
ALTER TABLE ONLY alertd.told
    ADD CONSTRAINT told_pkey PRIMARY KEY (address, told_at, family);
ALTER TABLE ONLY alertd.trouble
    ADD CONSTRAINT trouble_pkey PRIMARY KEY (source);
ALTER TABLE ONLY alertd.zone
    ADD CONSTRAINT zone_pkey PRIMARY KEY (source);
CREATE INDEX kind_earlier ON alertd.kind USING btree (source, likeness) WHERE (likeness IS NOT NULL);
CREATE INDEX kind_listed ON alertd.kind USING btree (source, resolved_at, last_seen, kind, happened_at, total, regressed_at);
CREATE INDEX kind_standing_for ON alertd.kind USING btree (stands_for) WHERE (stands_for IS NOT NULL);
CREATE INDEX tally_unnamed ON alertd.tally USING btree (address) WHERE (details IS NOT NULL);
CREATE INDEX tally_waiting ON alertd.tally USING btree (address, source) WHERE (count > 0);
