BEGIN TRANSACTION;
CREATE TABLE account (
    source TEXT NOT NULL,
    low TEXT NOT NULL,  -- its first mark, which has more than 64 bits
    present BIGINT NOT NULL,
    total BIGINT NOT NULL,
    expires INTEGER,
    marks BYTEA NOT NULL,
    PRIMARY KEY (source, low)
);
INSERT INTO "account" VALUES('watch.errors','2537954955',8,15240796831,NULL,X'7801636040000E8606088771BA9B5C374C9C31D75EE02A8CC394AEE3BD07C661F1D2883801E330F76F9ACF06E330D56B5EB900E330BE11179E03E7245BF0480100B43C0D80');
INSERT INTO "account" VALUES('watch.events','19807910793278600478305622155',3,4611775439,NULL,X'7801636040006686030C3B9C77DA7C5709D095E8868933E549FEB90EE3B0B8A9CC100100C9E50865');
CREATE TABLE address (
    address TEXT PRIMARY KEY,
    budget TEXT NOT NULL
, hears TEXT NOT NULL DEFAULT '{}');
INSERT INTO "address" VALUES('ops@example.com','{"full_at":1800003235.9550552,"sent":[1800000000.0,1800000000.0,1800000000.0,1800000000.0,1800000000.0,1800000000.0,1800000000.0,1800000000.0],"written_at":1800000000.0}','{" 0": 1800000000.0, "watch.errors 0": 1800000000.0, "watch.events 0": 1800000000.0, "query.stuck 0": 1800000000.0, "clean.logs 0": 1800000000.0}');
CREATE TABLE cleaning (
    name TEXT PRIMARY KEY,
    record TEXT NOT NULL  -- JSON
);
INSERT INTO "cleaning" VALUES('clean.logs','{"began":1798749621.076308,"updated":1798749621.10093,"settings":"ab33195861e7425d","error":"there is no table or view \"logs\". Check `table`, and the database.","failing_since":1798749621.1009018,"final":true}');
CREATE TABLE counter (
    name TEXT NOT NULL,
    label TEXT NOT NULL,
    value BIGINT NOT NULL,
    PRIMARY KEY (name, label)
);
INSERT INTO "counter" VALUES('mails_sent','ops@example.com',8);
INSERT INTO "counter" VALUES('mails_refused','ops@example.com',1);
INSERT INTO "counter" VALUES('rows_cleaned','clean.logs',0);
CREATE TABLE ignored (
    target TEXT PRIMARY KEY  -- a source, or a family
);
CREATE TABLE kind (
    kind TEXT PRIMARY KEY,
    source TEXT NOT NULL,
    last_seen DOUBLE PRECISION NOT NULL,
    record TEXT NOT NULL  -- JSON
, likeness TEXT, stands_for TEXT, happened_at DOUBLE PRECISION, total BIGINT, resolved_at DOUBLE PRECISION, regressed_at DOUBLE PRECISION);
INSERT INTO "kind" VALUES('698d233a6c18ca45f18c.1','watch.errors',1800000000.0,'{"tally":{"kind":"698d233a6c18ca45f18c.1","source":"watch.errors","place":"table errors in database app","title":"Order 3 failed","severity":40,"count":3,"first_time":"2026-01-01T10:00:00","last_time":"2026-01-01T10:00:07","key_name":"id","first_key":0,"last_key":14,"sample":{"message":"Order 3 failed"},"variants":["Order 1 failed","Order 2 failed"]},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{},"began":1767261600.0,"latest":[[1767261600.0,0],[1767261606.0,12],[1767261607.0,14]]}',NULL,NULL,1767261607.0,3,NULL,NULL);
INSERT INTO "kind" VALUES('a960438306e4a02befa1.1','watch.errors',1800000000.0,'{"tally":{"kind":"a960438306e4a02befa1.1","source":"watch.errors","place":"table errors in database app","title":"Disk is noisy","severity":40,"count":2,"first_time":"2026-01-01T10:00:01","last_time":"2026-01-01T10:00:08","key_name":"id","first_key":2,"last_key":16,"sample":{"message":"Disk is noisy"}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{},"began":1767261601.0,"latest":[[1767261601.0,2],[1767261608.0,16]]}',NULL,NULL,1767261608.0,2,NULL,NULL);
INSERT INTO "kind" VALUES('b99cc24a8bdc12640c36.1','watch.errors',1800000000.0,'{"tally":{"kind":"b99cc24a8bdc12640c36.1","source":"watch.errors","place":"table errors in database app","title":"Won at the casino","severity":40,"count":1,"first_time":"2026-01-01T10:00:02","last_time":"2026-01-01T10:00:02","key_name":"id","first_key":4,"last_key":4,"sample":{"message":"Won at the casino"}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{},"began":1767261602.0,"latest":[[1767261602.0,4]]}',NULL,NULL,1767261602.0,1,NULL,NULL);
INSERT INTO "kind" VALUES('21f3d9cf4bcfce0dfee8.1','watch.events',1800000000.0,'{"tally":{"kind":"21f3d9cf4bcfce0dfee8.1","source":"watch.events","place":"table events in database app","title":"Login timed out","severity":40,"count":2,"first_time":"2026-01-01T10:00:03","last_time":"2026-01-01T10:00:10","key_name":"id","first_key":"key-1-3","last_key":"key-0-10","sample":{"message":"Login timed out"}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{},"began":1767261603.0,"latest":[[1767261603.0,"key-1-3"],[1767261610.0,"key-0-10"]]}',NULL,NULL,1767261610.0,2,NULL,NULL);
INSERT INTO "kind" VALUES('f16ef58e0c3e7650a1d0.1','watch.errors',1800000000.0,'{"tally":{"kind":"f16ef58e0c3e7650a1d0.1","source":"watch.errors","place":"table errors in database app","title":"Cache is cold","severity":40,"count":1,"first_time":"2026-01-01T10:00:04","last_time":"2026-01-01T10:00:04","key_name":"id","first_key":8,"last_key":8,"sample":{"message":"Cache is cold"}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{},"began":1767261604.0,"latest":[[1767261604.0,8]]}',NULL,NULL,1767261604.0,1,NULL,NULL);
INSERT INTO "kind" VALUES('41315153775e65032a35.1','watch.events',1800000000.0,'{"tally":{"kind":"41315153775e65032a35.1","source":"watch.events","place":"table events in database app","title":"Queue is long","severity":40,"count":1,"first_time":"2026-01-01T10:00:05","last_time":"2026-01-01T10:00:05","key_name":"id","first_key":"key-5-5","last_key":"key-5-5","sample":{"message":"Queue is long"}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{},"began":1767261605.0,"latest":[[1767261605.0,"key-5-5"]]}',NULL,NULL,1767261605.0,1,NULL,NULL);
INSERT INTO "kind" VALUES('c3e649d7bb5f5495ef02.1','query.stuck',1800000000.0,'{"tally":{"kind":"c3e649d7bb5f5495ef02.1","source":"query.stuck","place":"query stuck in database app","title":"stuck: name = export","severity":40,"count":1,"nature":"alarm","level":"error","first_time":"2027-01-15T08:00:00Z","last_time":"2027-01-15T08:00:00Z","sample":{"message":"","fields":[["name","export"]]}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{"500000":1},"by_day":{"739996":1},"began":1800000000.0,"latest":[[1800000000.0,null]]}',NULL,NULL,1800000000.0,1,NULL,NULL);
INSERT INTO "kind" VALUES('c5f4e9a144d86c501ab0.1','watch.errors',1800000000.0,'{"tally":{"kind":"c5f4e9a144d86c501ab0.1","source":"watch.errors","place":"table errors in database app","title":"Never mailed","severity":40,"count":1,"first_time":"2026-01-01T10:00:09","last_time":"2026-01-01T10:00:09","key_name":"id","first_key":18,"last_key":18,"sample":{"message":"Never mailed"}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{},"began":1767261609.0,"latest":[[1767261609.0,18]]}',NULL,NULL,1767261609.0,1,NULL,NULL);
CREATE TABLE lease (
    job TEXT PRIMARY KEY,
    host TEXT NOT NULL,
    holder TEXT NOT NULL,
    epoch BIGINT NOT NULL,
    expires DOUBLE PRECISION NOT NULL,
    trouble TEXT  -- that the owner has with it
);
CREATE TABLE mail (
    address TEXT NOT NULL,
    id TEXT NOT NULL,
    letter TEXT NOT NULL,
    refused_at DOUBLE PRECISION,
    reply TEXT,
    PRIMARY KEY (address, id)
);
INSERT INTO "mail" VALUES('ops@example.com','<cf7cf458d3b93b820b9bedee@example.com>','{"id":"<cf7cf458d3b93b820b9bedee@example.com>","written_at":1800000000.0,"entries":[{"tally":{"kind":"b99cc24a8bdc12640c36.1","source":"watch.errors","place":"table errors in database app","title":"Won at the casino","severity":40,"count":1,"first_time":"2026-01-01T10:00:02","last_time":"2026-01-01T10:00:02","key_name":"id","first_key":4,"last_key":4,"sample":{"message":"Won at the casino"}}}]}',1800000000.0,'554 spam');
CREATE TABLE mute (
    target TEXT PRIMARY KEY,  -- a source, or a family
    until DOUBLE PRECISION NOT NULL
);
INSERT INTO "mute" VALUES('a960438306e4a02befa1.1',1800007200.0);
CREATE TABLE server (
    name TEXT PRIMARY KEY,
    lineage TEXT NOT NULL,
    instance TEXT NOT NULL,
    seen_at DOUBLE PRECISION NOT NULL
);
CREATE TABLE source (
    name TEXT PRIMARY KEY,
    position TEXT NOT NULL,
    hold_until DOUBLE PRECISION NOT NULL  -- a backlog is being read: spend no budget on it yet
, is_moved INTEGER NOT NULL DEFAULT 0);
INSERT INTO "source" VALUES('watch.errors','{"origin":["sqlite","SITE/app.db","`errors`","key","id"],"marked_by":"integer ; id ; created_at ","next":81604378624,"last_counted":[[0,3476496815],[2,831515547],[4,2034237218],[8,3818292679],[12,1102587468],[14,2366777042],[16,831515547],[18,182580393]],"audited_at":1800000000.0,"rested_at":1799999940.2677994}',0.0,0);
INSERT INTO "source" VALUES('watch.events','{"origin":["sqlite","SITE/app.db","`events`","time","created_at"],"marked_by":"text ; id ","next":19807910793278600511320227840,"audited_at":1800000000.0,"rested_at":1799999941.5511808}',0.0,0);
INSERT INTO "source" VALUES('query.stuck','{"by_family":{"c3e649d7bb5f5495ef02.1":{"since":1800000000.0,"title":"stuck: name = export","is_raised":true,"told":{"ops@example.com":1800000000.0}}},"key":["name"]}',0.0,0);
CREATE TABLE summary (
    address TEXT PRIMARY KEY,
    since DOUBLE PRECISION NOT NULL,
    cleaned TEXT NOT NULL  -- JSON: the counters of rows at that time
);
CREATE TABLE summed (
    address TEXT NOT NULL,
    kind TEXT NOT NULL,
    title TEXT NOT NULL,
    source TEXT NOT NULL,
    events BIGINT NOT NULL,
    is_new INTEGER NOT NULL,
    is_back INTEGER NOT NULL,
    PRIMARY KEY (address, kind)
);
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
    mailed_count BIGINT NOT NULL DEFAULT 0, family TEXT NOT NULL DEFAULT '', is_urgent INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (address, kind)
);
INSERT INTO "tally" VALUES('ops@example.com','698d233a6c18ca45f18c.1','watch.errors','error',40,2,1800000000.0,'{"kind":"698d233a6c18ca45f18c.1","source":"watch.errors","place":"table errors in database app","title":"Order 3 failed","severity":40,"count":2,"first_time":"2026-01-01T10:00:06","last_time":"2026-01-01T10:00:07","key_name":"id","first_key":12,"last_key":14,"sample":{"message":"Order 3 failed"},"variants":["Order 2 failed"]}',1800000000.0,1,'698d233a6c18ca45f18c.1',0);
INSERT INTO "tally" VALUES('ops@example.com','a960438306e4a02befa1.1','watch.errors','error',40,1,1800000000.0,'{"kind":"a960438306e4a02befa1.1","source":"watch.errors","place":"table errors in database app","title":"Disk is noisy","severity":40,"count":1,"first_time":"2026-01-01T10:00:08","last_time":"2026-01-01T10:00:08","key_name":"id","first_key":16,"last_key":16,"sample":{"message":"Disk is noisy"}}',1800000000.0,1,'a960438306e4a02befa1.1',0);
INSERT INTO "tally" VALUES('ops@example.com','b99cc24a8bdc12640c36.1','watch.errors','error',40,0,1800000000.0,NULL,1800000000.0,1,'b99cc24a8bdc12640c36.1',0);
INSERT INTO "tally" VALUES('ops@example.com','21f3d9cf4bcfce0dfee8.1','watch.events','error',40,1,1800000000.0,'{"kind":"21f3d9cf4bcfce0dfee8.1","source":"watch.events","place":"table events in database app","title":"Login timed out","severity":40,"count":1,"first_time":"2026-01-01T10:00:10","last_time":"2026-01-01T10:00:10","key_name":"id","first_key":"key-0-10","last_key":"key-0-10","sample":{"message":"Login timed out"}}',1800000000.0,1,'21f3d9cf4bcfce0dfee8.1',0);
INSERT INTO "tally" VALUES('ops@example.com','f16ef58e0c3e7650a1d0.1','watch.errors','error',40,0,1800000000.0,NULL,1800000000.0,1,'f16ef58e0c3e7650a1d0.1',0);
INSERT INTO "tally" VALUES('ops@example.com','41315153775e65032a35.1','watch.events','error',40,0,1800000000.0,NULL,1800000000.0,1,'41315153775e65032a35.1',0);
INSERT INTO "tally" VALUES('ops@example.com','c5f4e9a144d86c501ab0.1','watch.errors','error',40,1,1800000000.0,'{"kind":"c5f4e9a144d86c501ab0.1","source":"watch.errors","place":"table errors in database app","title":"Never mailed","severity":40,"count":1,"first_time":"2026-01-01T10:00:09","last_time":"2026-01-01T10:00:09","key_name":"id","first_key":18,"last_key":18,"sample":{"message":"Never mailed"}}',NULL,0,'c5f4e9a144d86c501ab0.1',0);
CREATE TABLE thread (
    address TEXT NOT NULL,
    family TEXT NOT NULL,
    message_id TEXT NOT NULL,
    subject TEXT NOT NULL,
    used_at DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (address, family)
);
INSERT INTO "thread" VALUES('ops@example.com','698d233a6c18ca45f18c.1','<2c07d509e4604b3031a73f2c@example.com>','[errors] Order 1 failed',1800000000.0);
INSERT INTO "thread" VALUES('ops@example.com','a960438306e4a02befa1.1','<8d98748752424cb0ecb359de@example.com>','[errors] Disk is noisy',1800000000.0);
INSERT INTO "thread" VALUES('ops@example.com','b99cc24a8bdc12640c36.1','<cf7cf458d3b93b820b9bedee@example.com>','[errors] Won at the casino',1800000000.0);
INSERT INTO "thread" VALUES('ops@example.com','21f3d9cf4bcfce0dfee8.1','<be3a17f2acf31996a6079e12@example.com>','[events] Login timed out',1800000000.0);
INSERT INTO "thread" VALUES('ops@example.com','f16ef58e0c3e7650a1d0.1','<72cc068987d44d572639b09a@example.com>','[errors] Cache is cold',1800000000.0);
INSERT INTO "thread" VALUES('ops@example.com','41315153775e65032a35.1','<7471cd99df98a177f5ae7f6b@example.com>','[events] Queue is long',1800000000.0);
INSERT INTO "thread" VALUES('ops@example.com','c3e649d7bb5f5495ef02.1','<c80031a8ce644c2a45969159@example.com>','[stuck] Alarm: stuck: name = export',1800000000.0);
CREATE TABLE told (
    address TEXT NOT NULL,
    told_at DOUBLE PRECISION NOT NULL,
    family TEXT NOT NULL,
    events BIGINT NOT NULL,
    PRIMARY KEY (address, told_at, family)
);
INSERT INTO "told" VALUES('ops@example.com',1800000000.0,'698d233a6c18ca45f18c.1',1);
INSERT INTO "told" VALUES('ops@example.com',1800000000.0,'a960438306e4a02befa1.1',1);
INSERT INTO "told" VALUES('ops@example.com',1800000000.0,'21f3d9cf4bcfce0dfee8.1',1);
INSERT INTO "told" VALUES('ops@example.com',1800000000.0,'f16ef58e0c3e7650a1d0.1',1);
INSERT INTO "told" VALUES('ops@example.com',1800000000.0,'41315153775e65032a35.1',1);
INSERT INTO "told" VALUES('ops@example.com',1800000000.0,'c3e649d7bb5f5495ef02.1',1);
CREATE TABLE trouble (
    source TEXT PRIMARY KEY,
    subject TEXT NOT NULL,  -- the source itself, or the database that it shares with others
    since DOUBLE PRECISION NOT NULL,
    told_at DOUBLE PRECISION
);
INSERT INTO "trouble" VALUES('clean.logs','clean.logs',1.79874962110090184212e+09,1800000000.0);
CREATE TABLE zone (
    source TEXT PRIMARY KEY,
    known INTEGER,
    suspected INTEGER
);
CREATE INDEX tally_waiting ON tally (address, source) WHERE count > 0;
CREATE INDEX tally_unnamed ON tally (address) WHERE details IS NOT NULL;
CREATE INDEX kind_earlier ON kind (source, likeness) WHERE likeness IS NOT NULL;
CREATE INDEX kind_standing_for ON kind (stands_for) WHERE stands_for IS NOT NULL;
CREATE INDEX kind_listed ON kind (source, resolved_at, last_seen, kind, happened_at, total, regressed_at);
COMMIT;
PRAGMA user_version = 8;
