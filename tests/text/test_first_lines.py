"""First lines, as software writes them."""

import pytest

from alertd.text.verdicts import Verdict
from alertd.text.whole_texts import entries_in
from alertd.times import to_time

DAY = "2026-03-09"
AT, UTC = f"{DAY} 07:30:05", f"{DAY} 07:30:05+00:00"
# A line, with {L} for its level; how it writes an error and something calm; and its time.
FORMS = [
    (f"[{AT}] production.{{L}}: It broke ", "ERROR", "INFO", AT),
    (f"[{DAY}T07:30:05.123456+00:00] request.{{L}}: It broke [] []", "ERROR", "DEBUG", UTC),
    (f'[{AT}] app.{{L}}: It broke {{"userId":7,"email":"a@example.com"}} ', "ERROR", "INFO", AT),
    ("[09-Mar-2026 07:30:05] {L}: It broke", "ERROR", "NOTICE", AT),
    ("2026/03/09 07:30:05 [{L}] 89#89: *7 It broke", "error", "notice", AT),
    (
        '2026/03/09 07:30:05 [{L}] 9#9: *1 It broke, client: ::1, server: , request: "GET /"',
        *("error", "info", AT),
    ),
    (
        "[Mon Mar 09 07:30:05.123456 2026] [core:{L}] [pid 7:tid 8] [client 10.0.0.1:5] It broke",
        *("error", "trace3", AT),
    ),
    ("[Mon Mar 09 07:30:05 2026] [:{L}] [pid 7] It broke, referer: http://a/", "error", "info", AT),
    (f"{AT}.123 UTC [123] shop@shop {{L}}:  It broke", "ERROR", "LOG", UTC),
    (f"{AT}.123 CET [123-1] [unknown]@[unknown] {{L}}:  It broke", "ERROR", "DEBUG1", AT),
    (
        f"{AT} UTC [1]: user=a,db=b,app=Big Fat Client,client=::1 {{L}}:  It broke",
        "ERROR",
        "LOG",
        UTC,
    ),
    (f"{DAY}T07:30:05.123456Z 0 [{{L}}] It broke", "ERROR", "System", UTC),
    (f"{DAY}  7:30:05 12 [{{L}}] It broke", "ERROR", "Note", AT),
    (f"{DAY}T07:30:05.123456+00:00 web1 shop[12]: {{L}}: It broke", "ERROR", "INFO", UTC),
    (f"<{{L}}>1 {DAY}T07:30:05Z web1 shop 12 - - It broke", "11", "14", UTC),
    (f"{AT},123 - shop - {{L}} - It broke", "ERROR", "INFO", AT),
    (f"{AT},123 {{L}} It broke", "ERROR", "DEBUG", AT),
    (f"{AT},123 [{{L}}] It broke", "ERROR", "INFO", AT),
    (f"{AT},123 shop.pay     {{L}}    It broke", "ERROR", "INFO", AT),
    (f"{AT},123:{{L}}:It broke", "ERROR", "INFO", AT),
    (f"{{L}} {AT},123 It broke", "ERROR", "INFO", AT),
    (f"{AT},123 [config] {{L}}: It broke", "ERROR", "INFO", AT),
    (f"{AT},123 [alert] {{L}} It broke", "ERROR", "INFO", AT),
    (f"{AT},123 - my-app - views - {{L}} - It broke", "ERROR", "INFO", AT),
    (f"{AT},123 shop MainThread {{L}} It broke", "ERROR", "INFO", AT),
    (f"[{{L}}] {AT}.123 [main] c.e.Shop - It broke", "ERROR", "INFO ", AT),
    (f'{AT}: {{"level":"{{L}}","msg":"It broke"}}', "error", "info", AT),
    (f"{AT} - {{L}} - It broke", "error", "info", AT),
    (f"{AT} {{L}} It broke", "error", "info", AT),
    (f"{DAY} 07:30 {{L}}: It broke", "Error", "Info", f"{DAY} 07:30:00"),
    (f'[{AT}] app.{{L}}: It broke ["ann", "private"]', "ERROR", "INFO", AT),
    ('{"log":{"level":"{L}"},"message":"It broke"}', "error", "info", None),
    (f'[{AT}] App\\Mail/Out.{{L}}: It broke {{"to":"private"}} []', "ERROR", "INFO", AT),
    (f'[{AT}] .{{L}}: It broke {{"to":"private"}} []', "ERROR", "INFO", AT),
    (f"{AT}.123 [system] [main] {{L}} c.e.Shop - It broke", "ERROR", "INFO", AT),
    (f"{AT},123 [system] [{{L}}] It broke", "error", "info", AT),
    ("15   [main] {L} c.e.Shop - It broke", "ERROR", "INFO", None),
    (f'{{"timestamp":"{AT}","error_severity":"{{L}}","message":"It broke"}}', "ERROR", "LOG", AT),
    ('{"level":"{L}","msg":"It broke","level":"debug"}', "ERROR", "INFO", None),
    ("shop - {L} - It broke", "ERROR", "INFO", None),
    ("{L}:shop.pay:It broke", "ERROR", "INFO", None),
    ("{L}:     It broke", "ERROR", "INFO", None),
    ("[{L}] It broke", "error", "info", None),
    (f"[{AT},123: {{L}}/ForkPoolWorker-1] It broke", "ERROR", "INFO", AT),
    (f"[{AT} +0000] [12] [{{L}}] It broke", "ERROR", "INFO", UTC),
    (f"{AT}.123 | {{L}}    | shop.pay:charge:12 - It broke", "ERROR", "SUCCESS", AT),
    (f"E, [{DAY}T07:30:05.123456 #12] {{L}} -- : [9f1c-4e2a] It broke", "ERROR", " INFO", AT),
    (f"{DAY}T07:30:05.123Z pid=1 tid=ab class=Pay jid=9f {{L}}: It broke", "ERROR", "INFO", UTC),
    ("07:30:05.123 [main] {L} c.e.Shop - It broke", "ERROR", "INFO ", None),
    (
        f"{DAY}T07:30:05.123Z {{L}} 12 --- [shop] [nio-8080-exec-1] c.e.Shop     : It broke",
        *("ERROR", " INFO", UTC),
    ),
    ("09-Mar-2026 07:30:05.123 {L} [http-nio-8080-exec-1] It broke", "SEVERE", "FINE", AT),
    (f"{AT},123 {{L}} (default task-1) It broke", "ERROR", "INFO ", AT),
    ("2026/03/09 07:30:05 {L} It broke", "ERROR", "INFO", AT),
    (f"{DAY}T07:30:05.123Z\t{{L}}\tshop/pay.go:12\tIt broke", "error", "info", UTC),
    ("{L}0309 07:30:05.123456      12 pay.go:12] It broke", "E", "I", None),
    ("{L}[0012] It broke", "ERRO", "INFO", None),
    ("7:30AM {L} It broke", "ERR", "INF", None),
    (f"{AT}.123 +00:00 [{{L}}] It broke", "ERR", "INF", UTC),
    ("[07:30:05 {L}] It broke", "ERR", "DBG", None),
    (f'time={DAY}T07:30:05Z level={{L}} msg="It broke" user=7', "ERROR", "INFO", UTC),
    (f'level={{L}} ts="{DAY}T07:30:05Z" msg="It broke"', "error", "debug", UTC),
    ('{"level":{L},"time":1773041405000,"pid":1,"msg":"It broke"}', "50", "30", UTC),
    (f'{{"msg": "It broke", "severity": "{{L}}", "timestamp": "{AT}"}}', "ERROR", "info", AT),
    ('{"message":"It broke","context":{"level":"info"},"level":{L}}', "400", "200", None),
    ('{"level":40,"levelname":"{L}","message":"It broke"}', "ERROR", "INFO", None),
]


def read(text):
    [entry] = entries_in(text)
    return entry._replace(level=entry.level and str(entry.level))


@pytest.mark.parametrize(("form", "error", "calm", "time"), FORMS)
def test_time_level_and_message_are_found(form, error, calm, time):
    event = read(form.replace("{L}", error))
    found = to_time(event.time, None)
    assert (event.level, event.message) == ("error", "It broke")
    assert (found and str(found.replace(microsecond=0))) == time
    assert read(form.replace("{L}", calm)).level in ("debug", "info", "notice")


@pytest.mark.parametrize(
    ("line", "level"),
    [
        ("[09-Mar-2026 07:30:05 UTC] PHP Fatal error:  It broke", "critical"),
        ("[09-Mar-2026 07:30:05 Europe/Berlin] PHP Warning:  It broke", "warning"),
        ("PHP Deprecated:  It broke", "notice"),
        ("Mar  9 07:30:05 web1 php[12]: PHP Warning:  It broke", "warning"),
        ('10.0.0.1 - - [09/Mar/2026:07:30:05 +0000] "GET /a HTTP/1.1" 502 12 "-" "curl"', "error"),
        ('10.0.0.1 - - [09/Mar/2026:07:30:05 +0000] "GET /ERROR HTTP/1.1" 404 12', "info"),
        ('[09/Mar/2026 07:30:05] "GET /a HTTP/1.1" 200 12', "info"),
        (f"{AT},123 INFO Sent the ERROR report", "info"),
        (f"{AT},123 ERROR No INFO: here", "error"),
        ('{"@t":"2026-03-09T07:30:05Z","@mt":"Fine"}', "info"),
        ("[Mon Mar 09 07:30:05 2026] [php:notice] [pid 2] PHP Notice:  Hm", "notice"),
        # No level, so they pass.
        ("[Mon Mar 09 07:30:05 2026] [php:notice] [pid 2] WordPress database error", None),
        ("[09-Mar-2026 07:30:05 UTC] System Error: no gateway", None),
        ("[09-Mar-2026 07:30:05 UTC] Config File could not be loaded", None),
        ("[09-Mar-2026 07:30:05 UTC] Missing CONFIG value", None),
        ("config: no such file", None),
        ("[09-Mar-2026 07:30:05 UTC] WordPress database error Table 'a' doesn't exist", None),
        ("2026/03/09 07:30:05 could not load the user's INFO page", None),
        ("2026/03/09 07:30:05 info about the user is missing", None),
        ("Mar  9 07:30:05 web1 kernel: Out of memory", None),
        ("Information is missing", None),
        ("DEBUG=1 is not allowed", None),
        ('{"level":3,"message":"It broke"}', None),
    ],
)
def test_levels(line, level):
    assert read(line).level == level


def test_a_named_zone_counts():
    event = read("[09-Mar-2026 07:30:05 Europe/Berlin] PHP Fatal error:  It broke")
    assert str(to_time(event.time, None)) == f"{AT}+01:00"


FATAL = (
    "PHP Fatal error:  Uncaught App\\Oops: no in /srv/a.php:1\n"
    "Stack trace:\n#0 {main}\n  thrown in /srv/a.php on line 1"
)
ESCAPED = FATAL.replace("\\", "\\\\").replace("\n", "\\n")
NGINX = '2026/03/09 07:30:05 [error] 9#9: *1 FastCGI sent in stderr: "{}" while reading response '
NGINX += 'header from upstream, client: ::1, server: , request: "GET /a HTTP/1.1", host: "shop"'
APACHE = "[Mon Mar 09 07:30:05.1 2026] [{}:error] [pid 7] [client ::1:5] "


@pytest.mark.parametrize(
    "text",
    [
        NGINX.format(f"PHP message: PHP Warning:  Hm in /a.php on line 1; PHP message: {FATAL}"),
        NGINX.format(f"PHP message: {FATAL}\nPHP message: PHP Notice:  Hm"),
        APACHE.format("proxy_fcgi") + f"AH01071: Got error 'PHP message: {ESCAPED}'",
        APACHE.format("php") + ESCAPED,
    ],
)
def test_php_inside_a_web_servers_log(text):
    assert read(text).message == FATAL


def test_php_inside_has_its_own_level():
    assert read(NGINX.format("PHP message: PHP Deprecated:  Old")).level == "notice"
    assert read(NGINX.format("PHP message: payment failed")).verdict is Verdict.ERROR
    assert read(NGINX.format("PHP message: Sent the mail")).verdict is Verdict.QUIET


def test_monologs_exception_reads_like_phps_own():
    event = read(
        f'[{AT}] production.ERROR: No \\ "card" {{"userId":7,"exception":"[object] '
        '(App\\\\Declined(code: 0): No \\\\ \\"card\\" at /srv/a.php:6)\n[stacktrace]\n'
        "#0 /srv/b.php(3): App\\\\nice->pay()\n#1 {main}\n\n[previous exception] [object] "
        '(PDOException(code: HY000): Gone at /srv/c.php:9)\n[stacktrace]\n#0 {main}\n"} '
    )
    assert event.message == (
        'App\\Declined: No \\ "card" in /srv/a.php:6\nStack trace:\n'
        "#0 /srv/b.php(3): App\\nice->pay()\n#1 {main}\n\n"
        "Caused by: PDOException: Gone in /srv/c.php:9\nStack trace:\n#0 {main}"
    )


def test_of_a_context_only_the_error_is_shown():
    event = read(f'[{AT}] app.ERROR: No pay {{"email":"a@example.com","error":"timeout"}} []')
    assert event.message == "No pay: timeout"


def test_also_after_an_empty_message():
    thrown = '"exception":"[object] (Empty(code: 0):  at /a.php:6)\n[stacktrace]\n#0 {main}\n"'
    assert read(f'[{AT}] app.ERROR:  {{"to":"private"}} []').message == "(no message)"
    assert read(f'[{AT}] app.ERROR:  {{"to":"private",{thrown}}} ').message.startswith("Empty: ")


@pytest.mark.parametrize("kept", ["[S3 upload]", "[Errno 111]", "[OAuth2]", "[503]", "[MY-010119]"])
def test_what_is_no_id_stays_in_the_message(kept):
    assert read(f"{AT} ERROR {kept} failed").message == f"{kept} failed"


def test_prefixes_within_prefixes_end():
    assert read("Mar  9 07:30:05 host program: " * 900).level is None
