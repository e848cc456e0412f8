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
CREATE TABLE address (
    address TEXT PRIMARY KEY,
    budget TEXT NOT NULL
, hears TEXT NOT NULL DEFAULT '{}');
INSERT INTO "address" VALUES('ops@example.com','{"full_at":1800000499.5044599,"sent":[1800000000.0,1800000000.0,1800000000.0,1800000000.0,1800000000.0,1800000000.0,1800000000.0,1800000000.0,1800000000.0,1800000000.0,1800000000.0,1800000000.0,1800000000.0,1800000000.0],"written_at":1800000000.0}','{" 0": 1800000000.0, "file.postgresql 0": 1800000000.0, "file.laravel 0": 1800000000.0, "file.pino 0": 1800000000.0, "file.rails 0": 1800000000.0, "file.php 0": 1800000000.0, "file.nginx 0": 1800000000.0, "file.django 0": 1800000000.0}');
CREATE TABLE cleaning (
    name TEXT PRIMARY KEY,
    record TEXT NOT NULL  -- JSON
);
CREATE TABLE counter (
    name TEXT NOT NULL,
    label TEXT NOT NULL,
    value BIGINT NOT NULL,
    PRIMARY KEY (name, label)
);
INSERT INTO "counter" VALUES('mails_sent','ops@example.com',14);
CREATE TABLE ignored (
    target TEXT PRIMARY KEY  -- a source, or a family
);
INSERT INTO "ignored" VALUES('b0c236fa217a8d3dccd6.1');
CREATE TABLE kind (
    kind TEXT PRIMARY KEY,
    source TEXT NOT NULL,
    last_seen DOUBLE PRECISION NOT NULL,
    record TEXT NOT NULL  -- JSON
, likeness TEXT, stands_for TEXT, happened_at DOUBLE PRECISION, total BIGINT, resolved_at DOUBLE PRECISION, regressed_at DOUBLE PRECISION);
INSERT INTO "kind" VALUES('7d5a4d96230bba95972a.1','file.postgresql',1800000000.0,'{"tally":{"kind":"7d5a4d96230bba95972a.1","source":"file.postgresql","place":"SITE/logs/postgresql.log","title":"duplicate key value violates unique constraint \"users_email_key\"","severity":40,"count":1,"level":"error","first_time":"2026-01-01T10:00:01.500000Z","last_time":"2026-01-01T10:00:01.500000Z","sample":{"message":"duplicate key value violates unique constraint \"users_email_key\"\nDETAIL:  Key (email)=(***) already exists.\nSTATEMENT:  INSERT INTO users (email) VALUES (''***'')"}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{},"began":1767261601.5,"latest":[[1767261601.5,null]]}',NULL,NULL,1767261601.5,1,NULL,NULL);
INSERT INTO "kind" VALUES('13b1efd3edf109fc8769.1','file.laravel',1800000000.0,'{"tally":{"kind":"13b1efd3edf109fc8769.1","source":"file.laravel","place":"SITE/logs/laravel.log","title":"Error: Call to a member function total() on null in CartController->show (CartController.php:31)","severity":40,"count":1,"level":"error","first_time":"2026-01-01T10:00:01","last_time":"2026-01-01T10:00:01","sample":{"message":"Error: Call to a member function total() on null in /srv/shop/app/Http/Controllers/CartController.php:31\nStack trace:\n#0 /srv/shop/vendor/laravel/framework/src/Illuminate/Routing/Controller.php(54): App\\Http\\Controllers\\CartController->show()\n#1 /srv/shop/vendor/laravel/framework/src/Illuminate/Routing/Route.php(259): Illuminate\\Routing\\Controller->callAction()\n#2 /srv/shop/public/index.php(51): Illuminate\\Foundation\\Http\\Kernel->handle()\n#3 {main}"}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{},"began":1767261601.0,"latest":[[1767261601.0,null]]}',NULL,NULL,1767261601.0,1,NULL,NULL);
INSERT INTO "kind" VALUES('4168b1ae5e1a884ea308.1','file.laravel',1800000000.0,'{"tally":{"kind":"4168b1ae5e1a884ea308.1","source":"file.laravel","place":"SITE/logs/laravel.log","title":"QueryException: 1054 Unknown column ''nickname'' in ''where clause'' (Connection: mysql, SQL: select *… in Profiles->find (Profiles.php:18)","severity":40,"count":1,"level":"error","first_time":"2026-01-01T10:00:02","last_time":"2026-01-01T10:00:02","sample":{"message":"Illuminate\\Database\\QueryException: SQLSTATE[42S22]: Column not found: 1054 Unknown column ''nickname'' in ''where clause'' (Connection: mysql, SQL: select * from `users` where `nickname` = *** limit 1) in /srv/shop/vendor/laravel/framework/src/Illuminate/Database/Connection.php:822\nStack trace:\n#0 /srv/shop/vendor/laravel/framework/src/Illuminate/Database/Connection.php(776): Illuminate\\Database\\Connection->runQueryCallback()\n#1 /srv/shop/app/Services/Profiles.php(18): Illuminate\\Database\\Eloquent\\Builder->first()\n#2 /srv/shop/public/index.php(51): App\\Services\\Profiles->find()\n#3 {main}"}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{},"began":1767261602.0,"latest":[[1767261602.0,null]]}',NULL,NULL,1767261602.0,1,NULL,NULL);
INSERT INTO "kind" VALUES('b0c236fa217a8d3dccd6.1','file.laravel',1800000000.0,'{"tally":{"kind":"b0c236fa217a8d3dccd6.1","source":"file.laravel","place":"SITE/logs/laravel.log","title":"No carrier serves Bergen","severity":40,"count":1,"level":"error","first_time":"2026-01-01T10:00:03","last_time":"2026-01-01T10:00:03","sample":{"message":"No carrier serves Bergen"}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{},"began":1767261603.0,"latest":[[1767261603.0,null]]}',NULL,NULL,1767261603.0,1,NULL,NULL);
INSERT INTO "kind" VALUES('48966cc04abd26eec473.1','file.laravel',1800000000.0,'{"tally":{"kind":"48966cc04abd26eec473.1","source":"file.laravel","place":"SITE/logs/laravel.log","title":"Payment gateway answered 503: Service Unavailable","severity":50,"count":1,"level":"critical","first_time":"2026-01-01T10:00:04","last_time":"2026-01-01T10:00:04","sample":{"message":"Payment gateway answered 503: Service Unavailable"}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{},"began":1767261604.0,"latest":[[1767261604.0,null]]}',NULL,NULL,1767261604.0,1,NULL,NULL);
INSERT INTO "kind" VALUES('f769245a2c0071d80a95.1','file.pino',1800000000.0,'{"tally":{"kind":"f769245a2c0071d80a95.1","source":"file.pino","place":"SITE/logs/pino.log","title":"TypeError: Cannot read properties of undefined (reading ''sku'') in reserve (reserve.js:14)","severity":40,"count":1,"level":"error","first_time":"2026-01-01T10:00:01Z","last_time":"2026-01-01T10:00:01Z","sample":{"message":"request failed\nTypeError: Cannot read properties of undefined (reading ''sku'')\nTypeError: Cannot read properties of undefined (reading ''sku'')\n    at reserve (/srv/stock/reserve.js:14:22)\n    at preHandlerCallback (/srv/stock/node_modules/fastify/lib/handleRequest.js:137:37)"}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{},"began":1767261601.0,"latest":[[1767261601.0,null]]}',NULL,NULL,1767261601.0,1,NULL,NULL);
INSERT INTO "kind" VALUES('8bfae9d1c91a065de00c.1','file.pino',1800000000.0,'{"tally":{"kind":"8bfae9d1c91a065de00c.1","source":"file.pino","place":"SITE/logs/pino.log","title":"Stock feed is stale","severity":40,"count":1,"level":"error","first_time":"2026-01-01T10:00:02Z","last_time":"2026-01-01T10:00:02Z","sample":{"message":"Stock feed is stale"}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{},"began":1767261602.0,"latest":[[1767261602.0,null]]}',NULL,NULL,1767261602.0,1,NULL,NULL);
INSERT INTO "kind" VALUES('a8eb121a22a5a27739ce.1','file.rails',1800000000.0,'{"tally":{"kind":"a8eb121a22a5a27739ce.1","source":"file.rails","place":"SITE/logs/rails.log","title":"NoMethodError: undefined method `city'' for nil:NilClass in destination (order.rb:8)","severity":50,"count":1,"level":"critical","first_time":"2026-01-01T10:00:01.200000","last_time":"2026-01-01T10:00:01.200000","sample":{"message":"NoMethodError (undefined method `city'' for nil:NilClass):\n  \napp/models/order.rb:8:in `destination''\napp/controllers/orders_controller.rb:5:in `show''"}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{},"began":1767261601.2,"latest":[[1767261601.2,null]]}',NULL,NULL,1767261601.2,1,NULL,NULL);
INSERT INTO "kind" VALUES('0c7360cdf14dbb3ded29.1','file.php',1800000000.0,'{"tally":{"kind":"0c7360cdf14dbb3ded29.1","source":"file.php","place":"SITE/logs/php.log","title":"PHP Fatal error: Allowed memory size of 134217728 bytes exhausted (tried to allocate 20480 bytes) (export.php:40)","severity":50,"count":1,"level":"critical","first_time":"2026-01-01T10:00:01Z","last_time":"2026-01-01T10:00:01Z","sample":{"message":"PHP Fatal error:  Allowed memory size of 134217728 bytes exhausted (tried to allocate 20480 bytes) in /var/www/blog/export.php on line 40"}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{},"began":1767261601.0,"latest":[[1767261601.0,null]]}',NULL,NULL,1767261601.0,1,NULL,NULL);
INSERT INTO "kind" VALUES('c9f343f85c64a1390a95.1','file.php',1800000000.0,'{"tally":{"kind":"c9f343f85c64a1390a95.1","source":"file.php","place":"SITE/logs/php.log","title":"Newsletter could not be sent to list 12","severity":40,"count":1,"first_time":"2026-01-01T10:00:02Z","last_time":"2026-01-01T10:00:02Z","sample":{"message":"Newsletter could not be sent to list 12"}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{},"began":1767261602.0,"latest":[[1767261602.0,null]]}',NULL,NULL,1767261602.0,1,NULL,NULL);
INSERT INTO "kind" VALUES('9ad8ba82c0eb3ad2bdfa.1','file.nginx',1800000000.0,'{"tally":{"kind":"9ad8ba82c0eb3ad2bdfa.1","source":"file.nginx","place":"SITE/logs/nginx.log","title":"connect() failed (111: Connection refused) while connecting to upstream","severity":40,"count":1,"level":"error","first_time":"2026-01-01T10:00:01","last_time":"2026-01-01T10:00:01","sample":{"message":"connect() failed (111: Connection refused) while connecting to upstream","fields":[["upstream","127.0.0.1:8000"],["request","GET /cart HTTP/1.1"],["host","shop.example.com"]]}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{},"began":1767261601.0,"latest":[[1767261601.0,null]]}',NULL,NULL,1767261601.0,1,NULL,NULL);
INSERT INTO "kind" VALUES('cc07a479b151bc7cf90e.1','file.nginx',1800000000.0,'{"tally":{"kind":"cc07a479b151bc7cf90e.1","source":"file.nginx","place":"SITE/logs/nginx.log","title":"TypeError: count(): Argument #1 ($value) must be of type Countable|array, null given in feed (feed.php:9)","severity":50,"count":1,"level":"critical","first_time":"2026-01-01T10:00:02","last_time":"2026-01-01T10:00:02","sample":{"message":"PHP Fatal error:  Uncaught TypeError: count(): Argument #1 ($value) must be of type Countable|array, null given in /var/www/blog/feed.php:9\nStack trace:\n#0 /var/www/blog/index.php(4): feed()\n#1 {main}\n  thrown in /var/www/blog/feed.php on line 9","fields":[["request","GET /feed HTTP/1.1"],["host","blog.example.com"]]}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{},"began":1767261602.0,"latest":[[1767261602.0,null]]}',NULL,NULL,1767261602.0,1,NULL,NULL);
INSERT INTO "kind" VALUES('47ba49217fa39307ad27.1','file.django',1800000000.0,'{"tally":{"kind":"47ba49217fa39307ad27.1","source":"file.django","place":"SITE/logs/django.log","title":"ZeroDivisionError: division by zero in invoice (views.py:22)","severity":40,"count":1,"level":"error","first_time":"2026-01-01T10:00:01.120000","last_time":"2026-01-01T10:00:01.120000","sample":{"message":"django.request Internal Server Error: /invoices/4/\nTraceback (most recent call last):\n  File \"/srv/api/venv/lib/python3.11/site-packages/django/core/handlers/base.py\", line 197, in _get_response\n    response = wrapped_callback(request, *callback_args, **callback_kwargs)\n  File \"/srv/api/billing/views.py\", line 22, in invoice\n    return total / len(lines)\nZeroDivisionError: division by zero"}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{},"began":1767261601.12,"latest":[[1767261601.12,null]]}',NULL,NULL,1767261601.12,1,1.0,NULL);
INSERT INTO "kind" VALUES('28138fd19b86aa7b3330.1','file.django',1800000000.0,'{"tally":{"kind":"28138fd19b86aa7b3330.1","source":"file.django","place":"SITE/logs/django.log","title":"billing.export Export 77 timed out after 30 s","severity":40,"count":1,"level":"error","first_time":"2026-01-01T10:00:02.120000","last_time":"2026-01-01T10:00:02.120000","sample":{"message":"billing.export Export 77 timed out after 30 s"}},"first_seen":1800000000.0,"last_seen":1800000000.0,"by_hour":{},"began":1767261602.12,"latest":[[1767261602.12,null]]}',NULL,NULL,1767261602.12,1,NULL,NULL);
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
CREATE TABLE mute (
    target TEXT PRIMARY KEY,  -- a source, or a family
    until DOUBLE PRECISION NOT NULL
);
INSERT INTO "mute" VALUES('13b1efd3edf109fc8769.1',1800086400.0);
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
INSERT INTO "source" VALUES('file.postgresql','{"began":{"SITE/logs/postgresql.log":1798749619345677824},"places":[["SITE/logs/postgresql.log","SITE/logs","postgresql.log",true,0]],"bookmarks":[["SITE/logs/postgresql.log",[9954413,391,0],391,391,1235337404,2298651449,2298651449,null,false]]}',0.0,0);
INSERT INTO "source" VALUES('file.laravel','{"began":{"SITE/logs/laravel.log":1798749619460206592},"places":[["SITE/logs/laravel.log","SITE/logs","laravel.log",true,0]],"bookmarks":[["SITE/logs/laravel.log",[9954414,1692,0],1692,1692,782997900,1050837057,1050837057,null,false]]}',0.0,0);
INSERT INTO "source" VALUES('file.pino','{"began":{"SITE/logs/pino.log":1798749619480909056},"places":[["SITE/logs/pino.log","SITE/logs","pino.log",true,0]],"bookmarks":[["SITE/logs/pino.log",[9954415,548,0],548,548,1010949407,2822306456,2822306456,null,false]]}',0.0,0);
INSERT INTO "source" VALUES('file.rails','{"began":{"SITE/logs/rails.log":1798749619494452992},"places":[["SITE/logs/rails.log","SITE/logs","rails.log",true,0]],"bookmarks":[["SITE/logs/rails.log",[9954416,549,0],549,549,1230396499,2447771442,2447771442,null,false]]}',0.0,0);
INSERT INTO "source" VALUES('file.php','{"began":{"SITE/logs/php.log":1798749619506152192},"places":[["SITE/logs/php.log","SITE/logs","php.log",true,0]],"bookmarks":[["SITE/logs/php.log",[9954417,232,0],232,232,2870890658,2284650729,2284650729,null,false]]}',0.0,0);
INSERT INTO "source" VALUES('file.nginx','{"began":{"SITE/logs/nginx.log":1798749619521189632},"places":[["SITE/logs/nginx.log","SITE/logs","nginx.log",true,0]],"bookmarks":[["SITE/logs/nginx.log",[9954418,780,0],780,780,1476212077,890018592,890018592,null,false]]}',0.0,0);
INSERT INTO "source" VALUES('file.django','{"began":{"SITE/logs/django.log":1798749619536945920},"places":[["SITE/logs/django.log","SITE/logs","django.log",true,0]],"bookmarks":[["SITE/logs/django.log",[9954419,597,0],597,597,2616225462,2490916782,2490916782,null,false]]}',0.0,0);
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
INSERT INTO "tally" VALUES('ops@example.com','7d5a4d96230bba95972a.1','file.postgresql','error',40,0,1800000000.0,NULL,1800000000.0,1,'7d5a4d96230bba95972a.1',0);
INSERT INTO "tally" VALUES('ops@example.com','13b1efd3edf109fc8769.1','file.laravel','error',40,0,1800000000.0,NULL,1800000000.0,1,'13b1efd3edf109fc8769.1',0);
INSERT INTO "tally" VALUES('ops@example.com','4168b1ae5e1a884ea308.1','file.laravel','error',40,0,1800000000.0,NULL,1800000000.0,1,'4168b1ae5e1a884ea308.1',0);
INSERT INTO "tally" VALUES('ops@example.com','b0c236fa217a8d3dccd6.1','file.laravel','error',40,0,1800000000.0,NULL,1800000000.0,1,'b0c236fa217a8d3dccd6.1',0);
INSERT INTO "tally" VALUES('ops@example.com','48966cc04abd26eec473.1','file.laravel','error',50,0,1800000000.0,NULL,1800000000.0,1,'48966cc04abd26eec473.1',0);
INSERT INTO "tally" VALUES('ops@example.com','f769245a2c0071d80a95.1','file.pino','error',40,0,1800000000.0,NULL,1800000000.0,1,'f769245a2c0071d80a95.1',0);
INSERT INTO "tally" VALUES('ops@example.com','8bfae9d1c91a065de00c.1','file.pino','error',40,0,1800000000.0,NULL,1800000000.0,1,'8bfae9d1c91a065de00c.1',0);
INSERT INTO "tally" VALUES('ops@example.com','a8eb121a22a5a27739ce.1','file.rails','error',50,0,1800000000.0,NULL,1800000000.0,1,'a8eb121a22a5a27739ce.1',0);
INSERT INTO "tally" VALUES('ops@example.com','0c7360cdf14dbb3ded29.1','file.php','error',50,0,1800000000.0,NULL,1800000000.0,1,'0c7360cdf14dbb3ded29.1',0);
INSERT INTO "tally" VALUES('ops@example.com','c9f343f85c64a1390a95.1','file.php','error',40,0,1800000000.0,NULL,1800000000.0,1,'c9f343f85c64a1390a95.1',0);
INSERT INTO "tally" VALUES('ops@example.com','9ad8ba82c0eb3ad2bdfa.1','file.nginx','error',40,0,1800000000.0,NULL,1800000000.0,1,'9ad8ba82c0eb3ad2bdfa.1',0);
INSERT INTO "tally" VALUES('ops@example.com','cc07a479b151bc7cf90e.1','file.nginx','error',50,0,1800000000.0,NULL,1800000000.0,1,'cc07a479b151bc7cf90e.1',0);
INSERT INTO "tally" VALUES('ops@example.com','47ba49217fa39307ad27.1','file.django','error',40,0,1800000000.0,NULL,1800000000.0,1,'47ba49217fa39307ad27.1',0);
INSERT INTO "tally" VALUES('ops@example.com','28138fd19b86aa7b3330.1','file.django','error',40,0,1800000000.0,NULL,1800000000.0,1,'28138fd19b86aa7b3330.1',0);
CREATE TABLE thread (
    address TEXT NOT NULL,
    family TEXT NOT NULL,
    message_id TEXT NOT NULL,
    subject TEXT NOT NULL,
    used_at DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (address, family)
);
INSERT INTO "thread" VALUES('ops@example.com','48966cc04abd26eec473.1','<4bdaa2d2db4328cb86941065@example.com>','[laravel] Payment gateway answered 503: Service Unavailable',1800000000.0);
INSERT INTO "thread" VALUES('ops@example.com','a8eb121a22a5a27739ce.1','<f1120921945b83c148cd39be@example.com>','[rails] NoMethodError: undefined method `city'' for nil:NilClass in destination (order.rb:8)',1800000000.0);
INSERT INTO "thread" VALUES('ops@example.com','0c7360cdf14dbb3ded29.1','<ed4f986eae5ca7a63fba113f@example.com>','[php] PHP Fatal error: Allowed memory size of 134217728 bytes exhausted (tried to allocate 20480 bytes) (export.php:40)',1800000000.0);
INSERT INTO "thread" VALUES('ops@example.com','cc07a479b151bc7cf90e.1','<7417a4933b5bcfa62506a4de@example.com>','[nginx] TypeError: count(): Argument #1 ($value) must be of type Countable|array, null given in feed (feed.php:9)',1800000000.0);
INSERT INTO "thread" VALUES('ops@example.com','7d5a4d96230bba95972a.1','<42416df81e5c09574975d73f@example.com>','[postgresql] duplicate key value violates unique constraint "users_email_key"',1800000000.0);
INSERT INTO "thread" VALUES('ops@example.com','13b1efd3edf109fc8769.1','<b36b2b8a72376a6098809a5e@example.com>','[laravel] Error: Call to a member function total() on null in CartController->show (CartController.php:31)',1800000000.0);
INSERT INTO "thread" VALUES('ops@example.com','4168b1ae5e1a884ea308.1','<4141af6f27b9cac3d8aac942@example.com>','[laravel] QueryException: 1054 Unknown column ''nickname'' in ''where clause'' (Connection: mysql, SQL: select *… in Profiles->find (Profiles.php:18)',1800000000.0);
INSERT INTO "thread" VALUES('ops@example.com','b0c236fa217a8d3dccd6.1','<cf393d6fbbdbcb700e771a0a@example.com>','[laravel] No carrier serves Bergen',1800000000.0);
INSERT INTO "thread" VALUES('ops@example.com','f769245a2c0071d80a95.1','<4d659d13734713ef003043bd@example.com>','[pino] TypeError: Cannot read properties of undefined (reading ''sku'') in reserve (reserve.js:14)',1800000000.0);
INSERT INTO "thread" VALUES('ops@example.com','8bfae9d1c91a065de00c.1','<611ed9f5c59efee2b7c74ca2@example.com>','[pino] Stock feed is stale',1800000000.0);
INSERT INTO "thread" VALUES('ops@example.com','c9f343f85c64a1390a95.1','<f7840140678a86e995ce9fc9@example.com>','[php] Newsletter could not be sent to list 12',1800000000.0);
INSERT INTO "thread" VALUES('ops@example.com','9ad8ba82c0eb3ad2bdfa.1','<816a6d41a491adee5bb1a73f@example.com>','[nginx] connect() failed (111: Connection refused) while connecting to upstream',1800000000.0);
INSERT INTO "thread" VALUES('ops@example.com','47ba49217fa39307ad27.1','<60aa34f112f770465a9dea3e@example.com>','[django] ZeroDivisionError: division by zero in invoice (views.py:22)',1800000000.0);
INSERT INTO "thread" VALUES('ops@example.com','28138fd19b86aa7b3330.1','<420d9f63cb25d1329c84d2ca@example.com>','[django] billing.export Export 77 timed out after 30 s',1800000000.0);
CREATE TABLE told (
    address TEXT NOT NULL,
    told_at DOUBLE PRECISION NOT NULL,
    family TEXT NOT NULL,
    events BIGINT NOT NULL,
    PRIMARY KEY (address, told_at, family)
);
INSERT INTO "told" VALUES('ops@example.com',1800000000.0,'48966cc04abd26eec473.1',1);
INSERT INTO "told" VALUES('ops@example.com',1800000000.0,'a8eb121a22a5a27739ce.1',1);
INSERT INTO "told" VALUES('ops@example.com',1800000000.0,'0c7360cdf14dbb3ded29.1',1);
INSERT INTO "told" VALUES('ops@example.com',1800000000.0,'cc07a479b151bc7cf90e.1',1);
INSERT INTO "told" VALUES('ops@example.com',1800000000.0,'7d5a4d96230bba95972a.1',1);
INSERT INTO "told" VALUES('ops@example.com',1800000000.0,'13b1efd3edf109fc8769.1',1);
INSERT INTO "told" VALUES('ops@example.com',1800000000.0,'4168b1ae5e1a884ea308.1',1);
INSERT INTO "told" VALUES('ops@example.com',1800000000.0,'b0c236fa217a8d3dccd6.1',1);
INSERT INTO "told" VALUES('ops@example.com',1800000000.0,'f769245a2c0071d80a95.1',1);
INSERT INTO "told" VALUES('ops@example.com',1800000000.0,'8bfae9d1c91a065de00c.1',1);
INSERT INTO "told" VALUES('ops@example.com',1800000000.0,'c9f343f85c64a1390a95.1',1);
INSERT INTO "told" VALUES('ops@example.com',1800000000.0,'9ad8ba82c0eb3ad2bdfa.1',1);
INSERT INTO "told" VALUES('ops@example.com',1800000000.0,'47ba49217fa39307ad27.1',1);
INSERT INTO "told" VALUES('ops@example.com',1800000000.0,'28138fd19b86aa7b3330.1',1);
CREATE TABLE trouble (
    source TEXT PRIMARY KEY,
    subject TEXT NOT NULL,  -- the source itself, or the database that it shares with others
    since DOUBLE PRECISION NOT NULL,
    told_at DOUBLE PRECISION
);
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
