import pytest

from alertd.mailer.kinds.counting import count
from alertd.mailer.kinds.origin import Origin
from alertd.model import Event, SourceName


def kinds(*messages):
    rows = [Event(message, key=key) for key, message in enumerate(messages)]
    return len(count(Origin(SourceName("watch.a"), "a"), rows, 0))


def python(error="Key", function="charge", line=12, release="20260101"):
    return (
        "Traceback (most recent call last):\n"
        f'  File "/srv/{release}/views.py", line {line + 5}, in view\n    pay(order)\n'
        f'  File "/srv/{release}/pay.py", line {line}, in {function}\n    get()\n    ^^^^^\n'
        f'  File "/venv/site-packages/requests/api.py", line {line}, in get\n    send()\n'
        f"{error}Error: order {line}"
    )


def php(error="Key", function="charge", line=12, release="20260101"):
    return (
        f"{error}Exception: order {line} in /srv/{release}/vendor/Client.php:{line}\nStack trace:\n"
        f"#0 /srv/{release}/vendor/Http.php({line}): Client->send('a{'b' * line}')\n"
        f"#1 /srv/{release}/app/Pay.php({line}): Http->{function}(Object(Order))\n#2 {{main}}"
    )


def java(error="Key", function="charge", line=12, release="20260101"):
    return (
        f"shop.{error}Exception: order {line}\n\tat java.util.Map.get(Map.java:{line})\n"
        f"\tat shop.Pay.{function}$lambda${line}(Pay.java:{line})\n\t... {line} more"
    )


def ruby(error="Key", function="charge", line=12, release="20260101"):
    return (
        f"{error}Error (order {line}):\n/gems/faraday-2.{line}/lib/http.rb:{line}:in `get'\n"
        f"/srv/{release}/app/pay.rb:{line}:in `{function}'"
    )


def view(path="/cart/", source="prices[sku]", error="TypeError: no", line=12):
    return (
        f"Internal Server Error: {path}\nTraceback (most recent call last):\n"
        f'  File "/srv/releases/7/views.py", line {line}, in cart\n    {source}\n{error}'
    )


def dotnet(function="Charge", line=12, words=("at", "line")):
    return (
        f"System.NullReferenceException: No object\n   {words[0]} System.Linq.Enumerable.Sum()\n"
        f"   {words[0]} Shop.Pay.{function}() in C:\\src\\Pay.cs:{words[1]} {line}"
    )


def go(function="charge", line=12):
    return (
        f"panic: no\n\ngoroutine {line} [running]:\nmain.{function}(0x{line})\n"
        f"\t/srv/pay.go:{line} +0x{line}"
    )


def express(*places):
    frames = (*places, "Layer.handle (/srv/node_modules/express/lib/router/layer.js:95:5)")
    return "Error: no" + "".join(f"\n    at {frame}" for frame in frames)


def laravel(function, message="no price", file="/srv/app/Cart.php"):
    return (
        f'[2026-03-09 07:30:05] production.ERROR: Failed {{"exception":"[object] (Error(code: 0): '
        f"{message} at {file}:9)\n[stacktrace]\n#0 /srv/index.php(3): Cart->{function}()\n"
        '#1 {main}\n"} '
    )


def closure(place):
    return (
        f"Oops: no in /srv/a.php:4\nStack trace:\n#0 /vendor/Bus.php(6): A->{{closure:{place}}}()"
    )


def in_library(path="/cart/", key="ENGINE"):
    source = 'settings["ENGINE"] + settings["NAME"]'
    return view(path, source, f"KeyError: '{key}'").replace("/releases/7/", "/site-packages/db/")


def goroutines(other):
    return f"{go()}\n\ngoroutine 9 [select]:\nmain.{other}()\n\t/srv/{other}.go:3 +0x1"


STATUSES = "HTTPError: {}|http_status={}|Request failed ({})|It answered {}|StatusCodeError {}"
IDS = (
    "Order {} is missing|no order {} from 10.0.0.1|order {} status unknown|Job {} Failed"
    "|ticket #{} error|User {} Not Found|Invoice {} error: no VAT|parcel {} from the depot"
)
TRACES = (python, php, java, ruby)


@pytest.mark.parametrize(
    "messages",
    [
        ("Order 7 failed after 1.5s", "Order 123456 failed after 30.25s"),
        *((each.format(7), each.format(404), each.format(500)) for each in IDS.split("|")),
        (
            "job 550e8400-e29b-41d4-a716-446655440000 died",
            "job ffffffff-abcd-4abc-8def-0123456789ab died",
        ),
        ("at 2026-01-01T10:00:00Z from 10.0.0.1", "at 2027-12-31T23:59:59Z from 192.168.10.20"),
        ("no mailbox ann@example.com", "no mailbox bob.b+x@mail.example.org"),
        ("object at 0x7f3a2c", "object at 0x55d1ff00"),
        ("login with password=apples", "login with password=pears"),
        ("login failed user=ann retry=true", "login failed user=bob retry=false"),
        ("charge ch_NffrFeUfNVa failed", "charge ch_3MmlLrLkdIw failed"),
        ("expired Mon Jan  5 10:00:00 2026", "expired Fri Dec 25 09:30:00 2026"),
        ("took 900 ms for ids [1]", "took 1.2 s for ids [4, 5, 6]"),
        ("cannot open /tmp/ab/report.pdf", "cannot open /tmp/xy/invoice.pdf"),
        ("connect ECONNREFUSED 52.1.2.3:443", "connect ECONNREFUSED 52.9.8.7:443"),
        ("connect ECONNREFUSED ::1:5432", "connect ECONNREFUSED 127.0.0.1:5432"),
        (
            "read tcp 10.0.0.1:51234->10.0.0.2:80: timeout",
            "read tcp 10.0.0.1:4->10.0.0.2:80: timeout",
        ),
        tuple(f"read tcp 10.0.0.2:80->10.2.0.{n}:5123{n}: connection refused" for n in (1, 2)),
        ("A refund of 12.50 EUR is late", "A refund of 300 NOK is late"),
        ("No slot on Monday", "No slot on Friday"),
        ("Timed out for https://a.example/?n=Lee", "Timed out for https://a.example/?n=O'Neil"),
        tuple(f"Too long (SQL: update `a` set `b` = {v} where `id` = 1)" for v in ("x", "x or y")),
        tuple(
            f"{python().rpartition(chr(10))[0]}\nJSONDecodeError: {said}: line 1"
            for said in ("Expecting value", "Extra data")
        ),
        tuple(
            dotnet().replace("No object", f"The given key '{k}' is gone") for k in ("Ann", "Bob")
        ),
        tuple(dotnet(f"<>c__DisplayClass{n}_0.<Price>b__0") for n in (4, 7)),
        ("login refused from 10.0.0.1 port 51234", "login refused from 10.0.0.9 port 40001"),
        ("503 from https://a.example.com/x/red", "503 from https://a.example.com/y/blue?z=1"),
        ('No results for "red shoes"', 'No results for "hat"', "No results for 'O'Neil'"),
        ('The guest wrote "thanks"', 'The guest wrote "no hot water"'),
        tuple(
            f"ErrorException: no in /srv/a.php:{n}\nStack trace:\n"
            f"#0 /srv/a.php({n}): {{closure}}()\n#1 /srv/index.php(3): Cart->total()\n#2 {{main}}"
            for n in (4, 9)
        ),
        ("Gutschein „SOMMER“ gilt nicht", "Gutschein „winter sale“ gilt nicht"),
        ("No invoice for Ann Lee", "No invoice for José van der Berg", "No invoice for Al O'Hara"),
        ("Ann Lee could not log in", "Anne-Marie McDonald could not log in"),
        ("Customer Ann has no card", "Customer Bob Stone has no card"),
        (
            "No slot at 9:15 a. m. today",
            "No slot at 10:30\u202fp.\xa0m. today",
            "No slot at 7pm today",
        ),
        ("cannot resize cat.png", "cannot resize IMG_7.JPG"),
        ("Broken upload my old cat.png", "Broken upload cat (2).png", "Broken upload a.pdf"),
        *(
            tuple(view(f"/products/{slug}/", error=f"KeyError: '{key}'") for slug, key in pairs)
            for pairs in [(("red-shoes", "SHOE-RED"), ("blue-hat", "HAT-BLUE"), ("x", "hose"))]
        ),
        (view(), view(line=99).replace("/releases/7/", "/releases/abcdef/")),
        (php().replace("order 12", "No slug lamp"), php().replace("order 12", "No slug tea-pot")),
        (php(), php().replace("/srv/20260101/vendor/Http", "/usr/share/php/Other")),
        (dotnet(), dotnet(line=99), dotnet(words=("bei", "Zeile"))),
        (go(), go(line=99)),
        (closure("/srv/7/a.php:3"), closure("/srv/8/a.php:3")),
        (closure("A::pay():3"), closure("A::pay():9")),
        tuple(f"Failing row contains ({row})." for row in ("7, Ann, t, null", "8, null, f, Oslo")),
        (goroutines("poll"), goroutines("flush")),
        tuple(
            go().replace("panic:", f"http: panic serving {peer}:")
            for peer in ("10.0.0.1:4001", "[::1]:52000")
        ),
        (in_library("/cart/"), in_library("/login/")),
        tuple(
            express(f"load (/srv/chunks/cart-{build}.js:5:3)")
            for build in ("DxQwerTy", "B-k9_aZc", "qHnMbvcx")
        ),
        tuple(express(f"total (/srv/cart.js:{n}:9)", f"/srv/app.js:{n}:3") for n in (4, 9)),
        tuple(
            express(f"/srv/a.js:{n}:9", "Array.map (<anonymous>)", f"total (/srv/a.js:{n}:3)")
            for n in (4, 9)
        ),
        tuple(
            f"Oops: no (View: /srv/{n}/views/a.blade.php) in /srv/framework/views/{build}.php:{n}"
            "\nStack trace:\n#0 /srv/vendor/Engine.php(6): Engine->get()\n#1 {main}"
            for n, build in ((1, "ab12" * 8), (2, "3fe4" * 8))
        ),
        tuple(
            ruby(function=f"_app_views_cart_html_erb{suffix}") for suffix in ("__12_34", "___5_6")
        ),
        tuple(f"PHP Warning:  no in /srv/releases/{n}/a.inc on line {n}" for n in (4, 9)),
        tuple(f"Bad row in /srv/uploads/{name}.csv on line 4" for name in ("ann", "bob")),
        tuple(f"mail.{name}.pl has no mailbox" for name in ("ann", "bob")),
        tuple(
            f'"GET /search{query} HTTP/1.1" 500 17'
            for query in ("", "?q=it's", "?tags[]=a&status=404", "?debug", "?next=db.example.com")
        ),
        ("GET /orders/7?a=b 500", "GET /orders/8123?c=d 500"),
        ("it returned 2!", "it returned 3!"),
        ("Invalid zip code 90210", "Invalid zip code 10001"),
        ("int() with base 10: 'abc'", "int() with base 10: 'foo'"),
        ('nil for #<User id: 1, name: "Ann">', 'nil for #<User id: 2, name: "Bob">'),
        ("订单17支付失败", "订单29支付失败"),
        *((trace(), trace(line=99, release="20270101")) for trace in TRACES),
        (
            "SQLSTATE[23000]: Integrity constraint violation: 1062 Duplicate entry 'ann' for key "
            "'name' (SQL: insert into `users` (`name`, `bio`) values (ann, likes tea))",
            "SQLSTATE[23000]: Integrity constraint violation: 1062 Duplicate entry 'O'Neil' for "
            "key 'name' (SQL: insert into `users` (`name`, `bio`) values (O'Neil, ?))",
        ),
        (
            'violates "users_name_key"\nDETAIL:  Key (name)=(ann) already exists.',
            'violates "users_name_key"\nDETAIL:  Key (name)=(Bob (jr)) already exists.',
        ),
        (
            "timeout in SELECT a FROM t WHERE b IN ('x')",
            "timeout in SELECT a FROM t WHERE b IN ('y', 'it''s')",
        ),
        ('invalid input syntax for type uuid: "abc"', 'invalid input syntax for type uuid: "null"'),
    ],
)
def test_one_kind(messages):
    assert kinds(*messages) == 1


@pytest.mark.parametrize(
    "messages",
    [
        ("HTTP 404 from the gateway", "HTTP 500 from the gateway"),
        ("gateway returned 502", "gateway returned 503"),
        ("failed with status code: 401", "failed with status code: 403"),
        ("SQLSTATE[23505] in insert", "SQLSTATE[42P01] in insert"),
        ("[Errno 2] on open", "[Errno 13] on open"),
        ("ORA-00942 in report", "ORA-01017 in report"),
        ("KeyError: 'name'", "KeyError: 'email'"),
        ("Invalid token: expired", "Invalid token: revoked"),
        ("支付失败 1", "登录失败 1"),
        ("404 Not Found", "500 Not Found"),
        ('"GET /a HTTP/1.1" 404 17', '"GET /a HTTP/1.1" 500 17'),
        ("upstream said 404 Not Found", "upstream said 500 Not Found"),
        ("Unexpected 502 from the gateway", "Unexpected 503 from the gateway"),
        ("pay: 502 from the gateway", "pay: 503 from the gateway"),
        ("upstream gave a 404", "upstream gave a 500"),
        ("Request to the gateway failed: 404", "Request to the gateway failed: 500"),
        ("Gateway error (502)", "Gateway error (504)"),
        *((each.format(404), each.format(500)) for each in STATUSES.split("|")),
        ("Command exited with 1", "Command exited with 137"),
        (python(), python().replace("in view", "in api_view")),
        (view(source='a["x"][0]'), view(source='b["y"][0]')),
        tuple(view(source='a["x"] + a["y"]', error=f"KeyError: '{key}'") for key in "xy"),
        (php(), php().replace("#2 {main}", "#2 /srv/app/Cron.php(3): Pay->run()")),
        (php().replace("order 12", "Cart is empty"), php().replace("order 12", "Cart is locked")),
        tuple(php().replace("order 12", f"Undefined variable ${name}") for name in "ab"),
        *(
            tuple(php().replace("order 12", form.format(each)) for each in pair.split())
            for form, pair in {
                "Patient has no {}": "insurer guardian",
                "Missing {} letter": "referral consent",
                "{} must not be null": "doctor ward",
                "Couldn't find {} with id 4": "Doctor Ward",
                'Undefined constant "{}"': "FOO BAR",
                'Class "App\\{}" not found': "S3Client OAuth2Client",
                "name '{}' is not defined": "foo bar",
                "An error occurred ({})": "AccessDenied SlowDown",
            }.items()
        ),
        ("Request to pay.example.com failed", "Request to maps.example.org failed"),
        ("No answer at https://a.example.com/x", "No answer at https://b.example.com/x"),
        ("Lab Results import stalled", "Insurance Claims import stalled"),
        (dotnet(), dotnet(function="Refund")),
        (dotnet(words=("bei", "Zeile")), dotnet(function="Refund", words=("bei", "Zeile"))),
        (go(), go(function="refund")),
        (closure("A::pay():3"), closure("A::ship():3")),
        *(
            (laravel("pay", **odd), laravel("ship", **odd))
            for odd in (
                {"message": 'no key "price", or "tax"'},
                {"message": "long " * 1700},
                {"file": "C:\\\\shop\\\\Cart.php"},
                {"file": "/srv/my shop/Cart.php"},
                {"file": "/srv/Cart.php(4) : eval()'d code"},
            )
        ),
        (go(function="main.func1"), go(function="main.func2")),
        tuple(express("new AppError (/srv/errors.js:2:1)", f"/srv/a.js:{n}:9") for n in (4, 8)),
        (express("/srv/app.js:4:9"), express("/srv/app.js:8:9")),
        tuple(express(f"/srv/app.js:{n}:9", "guarded (/srv/app.js:2:5)") for n in (4, 8)),
        tuple(express("total (/srv/cart.js:4:9)", f"/srv/app.js:8:{n}") for n in (3, 12)),
        tuple(express(f"load (/srv/cart-{name}.js:5:3)") for name in ("checkout", "shipping")),
        tuple(
            f"Oops: no in /srv/web.php:{n}\nStack trace:\n#0 /vendor/Route.php(6): {{closure}}()"
            for n in (4, 8)
        ),
        tuple(f"a.rb:{n}:in `block in <main>': no (IOError)\n\tfrom b.rb:2:in `g'" for n in (4, 8)),
        tuple(f"thread 'main' panicked at src/a.rs:{n}:5:\nno value" for n in (4, 8)),
        (in_library(key="ENGINE"), in_library(key="NAME")),
        *(
            tuple(php().replace("order 12", form.format(each)) for each in ("pay", "ship"))
            for form in ("Method App\\Cart::{} does not exist", "Cart#{} is gone")
        ),
        *(
            tuple(form.format(each) for each in ("pay", "ship"))
            for form in (
                "No memory in /srv/{}.theme on line 4",
                "mkdir(): Denied at /srv/lib/{}.php#55",
                "no price at /usr/local/bin/{} line 8.",
            )
        ),
        ("503 from pay.example.com", "503 from maps.example.org"),
        ("connect ECONNREFUSED 127.0.0.1:5432", "connect ECONNREFUSED 127.0.0.1:6379"),
        ("dial tcp 10.0.0.5:5432: i/o timeout", "dial tcp 10.0.0.6:5432: i/o timeout"),
        (
            "Error 111 connecting to cache:6379. Refused",
            "Error 111 connecting to jobs:6379. Refused",
        ),
        tuple(view(error=f"Timeout: Pool(host='{host}', port=443)") for host in ("pay", "maps")),
        ("connect() to unix:/run/a.sock failed", "connect() to unix:/run/b.sock failed"),
        ('Job "SendInvoice" has failed', 'Job "SyncStock" has failed'),
        ('The carrier said "too long"', 'The carrier said "not found"'),
        ("Stripe Terminal is down", "Google Maps is down"),
        ("Could not reach Amazon Textract", "Could not reach Twilio Verify"),
        tuple(view(error=f"KeyError: '{key}'") for key in ("SMTP_HOST", "DB_URL")),
        tuple(java().replace("order 12", f'No, because "p.{n}" is null') for n in ("name", "room")),
        ("got Bad Gateway", "got Not Found"),
        ("Stock Sync has stopped", "Price Import has stopped"),
        ("no answer from Redis", "no answer from Postgres"),
        (python(), python().replace("/pay.py", "/billing/pay.py")),
        (python() + "\n  Field required", python() + "\n  Not an address"),
        (
            f"{java()}\nCaused by: {java(function='total')}",
            f"{java()}\nCaused by: {java(function='render')}",
        ),
        (java(function="lambda$charge"), java(function="lambda$refund")),
        ("undefined method User::getUserById()", "undefined method User::getCartById()"),
        ("No module named 'boto3'", "No module named 'psycopg2'"),
        ("TemplateDoesNotExist: shop/a/b.html", "TemplateDoesNotExist: bill/c/d.html"),
        ("SELECT a FROM t: Unknown column 'price'", "SELECT a FROM t: Unknown column 'email'"),
        ("select one from them: can't connect", "select one from them: can't parse"),
        (
            "syntax error\nLINE 1: SELECT a, FROM users",
            "syntax error\nLINE 1: SELECT a, FROM orders",
        ),
        ("bad token: ConnectionError(x)", "bad token: KeyError(x)"),
        ("exit code 1", "exit code 137"),
        ("Internal Server Error: /checkout/7", "Internal Server Error: /login/7"),
        ("S3UploadError for 7", "EC2UploadError for 7"),
        ("null in users.id", "null in orders.id"),
        ("Undefined index in /app/Cart.php:12", "Undefined index in /app/Pay.php:12"),
        *((trace(), trace(function="refund")) for trace in TRACES),
        *((trace(), trace(error="Timeout")) for trace in TRACES),
        ("timeout in SELECT a FROM orders", "timeout in SELECT a FROM users"),
        ("SQLSTATE[HY000]: General error: 1205 x", "SQLSTATE[HY000]: General error: 2006 x"),
        ("OperationalError: (1205, 'x')", "OperationalError: (2006, 'x')"),
        ('violates "users_name_key"', 'violates "users_email_key"'),
    ],
)
def test_two_kinds(messages):
    assert kinds(*messages) == 2
