BEGIN TRANSACTION;
CREATE TABLE address (
    address TEXT PRIMARY KEY,
    recipients TEXT NOT NULL,  -- the names of its sections, with spaces between
    budget TEXT NOT NULL
);
INSERT INTO "address" VALUES('ops@example.com','ops','{"full_at":1800003235.9550552,"sent":[1800000000.0,1800000000.0,1800000000.0,1800000000.0,1800000000.0,1800000000.0,1800000000.0,1800000000.0],"written_at":1800000000.0}');
CREATE TABLE cleaning (
    name TEXT PRIMARY KEY,
    record TEXT NOT NULL  -- JSON
);
INSERT INTO "cleaning" VALUES('clean.logs','{"began":1798707744.1681533,"updated":1798707744.2392018,"settings":"a2121b1439272d49","error":"there is no table or view logs. Check `table`, and the database.","failing_since":1798707744.2391717,"final":true}');
CREATE TABLE counter (
    name TEXT NOT NULL,
    label TEXT NOT NULL,
    value BIGINT NOT NULL,
    PRIMARY KEY (name, label)
);
INSERT INTO "counter" VALUES('rows_cleaned','clean.logs',0);
INSERT INTO "counter" VALUES('mails_sent','ops@example.com',8);
INSERT INTO "counter" VALUES('mails_refused','ops@example.com',1);
CREATE TABLE kind (
    kind TEXT PRIMARY KEY,
    source TEXT NOT NULL,
    last_seen DOUBLE PRECISION NOT NULL,
    record TEXT NOT NULL  -- JSON
);
INSERT INTO "kind" VALUES('698d233a6c18ca45f18c.1','watch.errors',1800000000.0,'{"tally":{"kind":"698d233a6c18ca45f18c.1","source":"watch.errors","place":"table errors in database app","title":"Order 3 failed","severity":40,"count":3,"first_time":"2026-01-01T10:00:00","last_time":"2026-01-01T10:00:07","key_name":"id","first_key":0,"last_key":14,"sample":{"message":"Order 3 failed"},"variants":["Order 1 failed","Order 2 failed"]},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{"500000":3}}');
INSERT INTO "kind" VALUES('a960438306e4a02befa1.1','watch.errors',1800000000.0,'{"tally":{"kind":"a960438306e4a02befa1.1","source":"watch.errors","place":"table errors in database app","title":"Disk is noisy","severity":40,"count":2,"first_time":"2026-01-01T10:00:01","last_time":"2026-01-01T10:00:08","key_name":"id","first_key":2,"last_key":16,"sample":{"message":"Disk is noisy"}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{"500000":2}}');
INSERT INTO "kind" VALUES('b99cc24a8bdc12640c36.1','watch.errors',1800000000.0,'{"tally":{"kind":"b99cc24a8bdc12640c36.1","source":"watch.errors","place":"table errors in database app","title":"Won at the casino","severity":40,"count":1,"first_time":"2026-01-01T10:00:02","last_time":"2026-01-01T10:00:02","key_name":"id","first_key":4,"last_key":4,"sample":{"message":"Won at the casino"}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{"500000":1}}');
INSERT INTO "kind" VALUES('21f3d9cf4bcfce0dfee8.1','watch.events',1800000000.0,'{"tally":{"kind":"21f3d9cf4bcfce0dfee8.1","source":"watch.events","place":"table events in database app","title":"Login timed out","severity":40,"count":2,"first_time":"2026-01-01T10:00:03","last_time":"2026-01-01T10:00:10","key_name":"id","first_key":"key-1-3","last_key":"key-0-10","sample":{"message":"Login timed out"}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{"500000":2}}');
INSERT INTO "kind" VALUES('c3e649d7bb5f5495ef02.1','query.stuck',1800000000.0,'{"tally":{"kind":"c3e649d7bb5f5495ef02.1","source":"query.stuck","place":"query stuck in database app","title":"stuck: name = export","severity":40,"count":1,"nature":"alarm","level":"error","first_time":"2027-01-15T08:00:00Z","last_time":"2027-01-15T08:00:00Z","sample":{"message":"","fields":[["name","export"]]}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{"500000":1}}');
INSERT INTO "kind" VALUES('f16ef58e0c3e7650a1d0.1','watch.errors',1800000000.0,'{"tally":{"kind":"f16ef58e0c3e7650a1d0.1","source":"watch.errors","place":"table errors in database app","title":"Cache is cold","severity":40,"count":1,"first_time":"2026-01-01T10:00:04","last_time":"2026-01-01T10:00:04","key_name":"id","first_key":8,"last_key":8,"sample":{"message":"Cache is cold"}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{"500000":1}}');
INSERT INTO "kind" VALUES('41315153775e65032a35.1','watch.events',1800000000.0,'{"tally":{"kind":"41315153775e65032a35.1","source":"watch.events","place":"table events in database app","title":"Queue is long","severity":40,"count":1,"first_time":"2026-01-01T10:00:05","last_time":"2026-01-01T10:00:05","key_name":"id","first_key":"key-5-5","last_key":"key-5-5","sample":{"message":"Queue is long"}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{"500000":1}}');
INSERT INTO "kind" VALUES('c5f4e9a144d86c501ab0.1','watch.errors',1800000000.0,'{"tally":{"kind":"c5f4e9a144d86c501ab0.1","source":"watch.errors","place":"table errors in database app","title":"Never mailed","severity":40,"count":1,"first_time":"2026-01-01T10:00:09","last_time":"2026-01-01T10:00:09","key_name":"id","first_key":18,"last_key":18,"sample":{"message":"Never mailed"}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{"500000":1}}');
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
INSERT INTO "mail" VALUES('ops@example.com','<5fd6f818515d75a5cef2b20a@example.com>','{"id":"<5fd6f818515d75a5cef2b20a@example.com>","written_at":1800000000.0,"entries":[{"tally":{"kind":"b99cc24a8bdc12640c36.1","source":"watch.errors","place":"table errors in database app","title":"Won at the casino","severity":40,"count":1,"first_time":"2026-01-01T10:00:02","last_time":"2026-01-01T10:00:02","key_name":"id","first_key":4,"last_key":4,"sample":{"message":"Won at the casino"}}}]}',1800000000.0,'554 spam');
CREATE TABLE mute (
    target TEXT PRIMARY KEY,  -- a source, or a family
    until DOUBLE PRECISION NOT NULL
);
INSERT INTO "mute" VALUES('a960438306e4a02befa1.1',1800007200.0);
CREATE TABLE source (
    name TEXT PRIMARY KEY,
    position TEXT NOT NULL,
    hold_until DOUBLE PRECISION NOT NULL  -- a backlog is being read: spend no budget on it yet
);
INSERT INTO "source" VALUES('watch.errors','{"origin":["sqlite","SITE/app.db","`errors`","key","id"],"cursor":18,"gaps":[[-9223372036854775807,-1,1800000000.0],[1,1,1800000000.0],[3,3,1800000000.0],[5,7,1800000000.0],[9,11,1800000000.0],[13,13,1800000000.0],[15,15,1800000000.0],[17,17,1800000000.0]],"witnesses":[[0,1767261600.0,3476496815],[2,1767261601.0,831515547],[4,1767261602.0,2034237218],[8,1767261604.0,3818292679],[12,1767261606.0,1102587468],[14,1767261607.0,2366777042],[16,1767261608.0,831515547],[18,1767261609.0,182580393]],"marks":"(''created_at'', ''TEXT'') message"}',0.0);
INSERT INTO "source" VALUES('watch.events','{"origin":["sqlite","SITE/app.db","`events`","time","created_at"],"floor":[1767261010000000,-4294967296],"seen":[[1767261603000000,1345132683,1],[1767261605000000,3192329570,1],[1767261610000000,74165622,1]],"basis":"id","anchor":1767261610000000,"anchored_at":1800000000.0}',0.0);
INSERT INTO "source" VALUES('query.stuck','{"by_family":{"c3e649d7bb5f5495ef02.1":{"since":1800000000.0,"title":"stuck: name = export","is_raised":true,"told":{"ops@example.com":1800000000.0}}},"key":["name"]}',0.0);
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
    mailed_count BIGINT NOT NULL DEFAULT 0, family TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (address, kind)
);
INSERT INTO "tally" VALUES('ops@example.com','698d233a6c18ca45f18c.1','watch.errors','error',40,2,1800000000.0,'{"kind":"698d233a6c18ca45f18c.1","source":"watch.errors","place":"table errors in database app","title":"Order 3 failed","severity":40,"count":2,"first_time":"2026-01-01T10:00:06","last_time":"2026-01-01T10:00:07","key_name":"id","first_key":12,"last_key":14,"sample":{"message":"Order 3 failed"},"variants":["Order 2 failed"]}',1800000000.0,1,'698d233a6c18ca45f18c.1');
INSERT INTO "tally" VALUES('ops@example.com','a960438306e4a02befa1.1','watch.errors','error',40,1,1800000000.0,'{"kind":"a960438306e4a02befa1.1","source":"watch.errors","place":"table errors in database app","title":"Disk is noisy","severity":40,"count":1,"first_time":"2026-01-01T10:00:08","last_time":"2026-01-01T10:00:08","key_name":"id","first_key":16,"last_key":16,"sample":{"message":"Disk is noisy"}}',1800000000.0,1,'a960438306e4a02befa1.1');
INSERT INTO "tally" VALUES('ops@example.com','b99cc24a8bdc12640c36.1','watch.errors','error',40,0,1800000000.0,NULL,1800000000.0,1,'b99cc24a8bdc12640c36.1');
INSERT INTO "tally" VALUES('ops@example.com','21f3d9cf4bcfce0dfee8.1','watch.events','error',40,1,1800000000.0,'{"kind":"21f3d9cf4bcfce0dfee8.1","source":"watch.events","place":"table events in database app","title":"Login timed out","severity":40,"count":1,"first_time":"2026-01-01T10:00:10","last_time":"2026-01-01T10:00:10","key_name":"id","first_key":"key-0-10","last_key":"key-0-10","sample":{"message":"Login timed out"}}',1800000000.0,1,'21f3d9cf4bcfce0dfee8.1');
INSERT INTO "tally" VALUES('ops@example.com','f16ef58e0c3e7650a1d0.1','watch.errors','error',40,0,1800000000.0,NULL,1800000000.0,1,'f16ef58e0c3e7650a1d0.1');
INSERT INTO "tally" VALUES('ops@example.com','41315153775e65032a35.1','watch.events','error',40,0,1800000000.0,NULL,1800000000.0,1,'41315153775e65032a35.1');
INSERT INTO "tally" VALUES('ops@example.com','c5f4e9a144d86c501ab0.1','watch.errors','error',40,1,1800000000.0,'{"kind":"c5f4e9a144d86c501ab0.1","source":"watch.errors","place":"table errors in database app","title":"Never mailed","severity":40,"count":1,"first_time":"2026-01-01T10:00:09","last_time":"2026-01-01T10:00:09","key_name":"id","first_key":18,"last_key":18,"sample":{"message":"Never mailed"}}',NULL,0,'c5f4e9a144d86c501ab0.1');
CREATE TABLE thread (
    address TEXT NOT NULL,
    family TEXT NOT NULL,
    message_id TEXT NOT NULL,
    subject TEXT NOT NULL,
    used_at DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (address, family)
);
INSERT INTO "thread" VALUES('ops@example.com','c3e649d7bb5f5495ef02.1','<15a92c104bedd60ed3031c3e@example.com>','[stuck] Alarm: stuck: name = export',1800000000.0);
INSERT INTO "thread" VALUES('ops@example.com','698d233a6c18ca45f18c.1','<55e7f42535408225da95b1d7@example.com>','[errors] Order 1 failed',1800000000.0);
INSERT INTO "thread" VALUES('ops@example.com','a960438306e4a02befa1.1','<b9e4f1a2926cdd0267ca4e50@example.com>','[errors] Disk is noisy',1800000000.0);
INSERT INTO "thread" VALUES('ops@example.com','b99cc24a8bdc12640c36.1','<5fd6f818515d75a5cef2b20a@example.com>','[errors] Won at the casino',1800000000.0);
INSERT INTO "thread" VALUES('ops@example.com','21f3d9cf4bcfce0dfee8.1','<502f5ef88f67056723e8431e@example.com>','[events] Login timed out',1800000000.0);
INSERT INTO "thread" VALUES('ops@example.com','f16ef58e0c3e7650a1d0.1','<6dedf9ce4d6e3885d2ea1eea@example.com>','[errors] Cache is cold',1800000000.0);
INSERT INTO "thread" VALUES('ops@example.com','41315153775e65032a35.1','<f979aca28d0cfc0e0ce8c867@example.com>','[events] Queue is long',1800000000.0);
CREATE TABLE trouble (
    source TEXT PRIMARY KEY,
    subject TEXT NOT NULL,  -- the source itself, or the database that it shares with others
    since DOUBLE PRECISION NOT NULL,
    told_at DOUBLE PRECISION
);
INSERT INTO "trouble" VALUES('clean.logs','clean.logs',1.79870774423917174339e+09,1800000000.0);
CREATE INDEX tally_waiting ON tally (address, source) WHERE count > 0;
CREATE INDEX kind_recent ON kind (source, last_seen);
COMMIT;
PRAGMA user_version = 4;
