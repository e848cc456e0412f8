"""What scanners and restarts cause is quiet, and no real error is, whatever a visitor sends."""

import json
import os
from urllib.parse import quote

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from alertd.levels import Level
from alertd.mailer import preview
from alertd.mailer.sources.journal.unit_logs import UnitLog, line_of
from alertd.model import SourceName
from alertd.systemd import journal, naming
from alertd.text.noise import NOISE
from alertd.text.verdicts import Verdict
from alertd.text.whole_texts import entries_in

SAMPLES = [(noise, sample) for noise in NOISE for sample in noise.samples]
EACH_SAMPLE = pytest.mark.parametrize(("noise", "sample"), SAMPLES, ids=range(len(SAMPLES)))
AT = "2026-03-09 07:30:05"
PYTHON = 'Traceback (most recent call last):\n  File "a.py", line 1, in f\n    g()\n'
NO_FILE = "failed (2: No such file or directory)"


def verdicts(text):
    return [entry.verdict.value for entry in entries_in(text)]


def nginx(message, level="error", path="/a", host="shop", referrer="-"):
    return (
        f"2026/03/09 07:30:05 [{level}] 9#9: *1 {message}, client: ::1, server: shop, "
        f'request: "GET {quote(path)} HTTP/1.1", host: "{host}", referrer: "{referrer}"'
    )


def apache(message, referrer="-"):
    escaped = f"{message}, referer: {referrer}".replace("\\", "\\\\").replace("\n", "\\n")
    return f"[Mon Mar 09 07:30:05.123456 2026] [php:error] [pid 7] [client ::1:5] {escaped}"


def fatal(error, file, *callers):
    frames = [*(f"/srv/{each}(3): require()" for each in callers), "{main}"]
    trace = "".join(f"#{number} {frame}\n" for number, frame in enumerate(frames))
    return (
        f"PHP Fatal error:  Uncaught {error} in /srv/{file}:8\n"
        f"Stack trace:\n{trace}  thrown in /srv/{file} on line 8"
    )


def from_fpm(message, **request):
    quoted = f'FastCGI sent in stderr: "PHP message: {message}" while reading upstream'
    return nginx(quoted, **request)


PHP_LOGS = {
    "its own": lambda message, **_: f"[09-Mar-2026 07:30:05 UTC] {message}",
    "stderr": lambda message, **_: message,
    "php-fpm's": lambda message, **_: f"NOTICE: PHP message: {message}",
    "nginx's": from_fpm,
    "mod_php's": apache,
    "mod_proxy_fcgi's": lambda m, **r: apache(f"AH01071: Got error 'PHP message: {m}'", **r),
}
DIRECT_HIT = fatal('Error: Class "WP_Widget" not found', "wp-includes/widgets/rss.php")


@EACH_SAMPLE
def test_a_sample_is_quiet_for_its_reason_from_any_source(noise, sample):
    lines = sample.split("\n")
    docker = [json.dumps({"log": f"{each}\n", "stream": "stderr", "time": AT}) for each in lines]
    found = [entries_in(sample), entries_in("\r\n".join(lines)), entries_in("\n".join(docker))]
    for is_process, priority in (False, naming.STDOUT), (True, naming.STDERR):
        fields = {"_TRANSPORT": "stdout", "PRIORITY": str(priority)}
        printed = (journal.Entry(1.0, {**fields, "MESSAGE": line}) for line in lines)
        log = UnitLog(line_of(each, is_process=is_process) for each in printed)
        found.append(log.take_all(Level.ERROR))
    for [entry] in found:
        assert (entry.verdict, entry.quiet_because) == (Verdict.QUIET, noise.reason)


@EACH_SAMPLE
def test_a_failure_that_is_printed_after_noise_is_an_error(noise, sample):
    for failure in f"{PYTHON}shop.Problem: 7", "Error: connect ECONNREFUSED 127.0.0.1:5432":
        errors = [e.text for e in entries_in(f"{sample}\n{failure}") if e.verdict is Verdict.ERROR]
        assert failure in "".join(errors)


@pytest.mark.parametrize("log", PHP_LOGS)
def test_a_direct_hit_is_quiet_in_any_log(log):
    assert verdicts(PHP_LOGS[log](DIRECT_HIT)) == ["quiet"]


@pytest.mark.parametrize("log", PHP_LOGS)
@pytest.mark.parametrize(
    "message",
    [
        fatal("Error: Call to undefined function total()", "cart.php"),
        fatal("Error: Call to undefined function get_header()", "offers.php"),
        fatal('Error: Class "Basket" not found', "src/cart.php"),
        fatal('Error: Class "Basket" not found', "inc/cart.php", "index.php"),
        fatal("Error: Call to undefined function mysqli_connect()", "includes/login.php"),
        fatal("Error: Call to a member function query() on null", "includes/login.php"),
        fatal("Exception: no card", "includes/pay.php"),
        fatal("Error: Call to undefined function a()", "wp-includes/a.php", "index.php"),
        fatal("Error: Call to undefined function a()", "wp-content/themes/a/a.php", "index.php"),
        fatal("Error: Call to undefined function total()", "wp-content/plugins/a/ajax.php"),
        fatal("Error: Call to undefined function esc_htm()", "wp-content/plugins/a/ajax.php"),
        fatal("Error: Call to undefined function add_filter()", "wp-config.php", "wp-admin/a.php"),
        fatal(
            'Error: Class "WP_List_Table" not found',
            *("wp-content/plugins/a/a.php", "wp-settings.php", "wp-admin/index.php"),
        ),
        fatal('Error: Class "A" not found', "vendor/a/b/bin/migrate.php"),
        fatal('Error: Class "A" not found', "wp-content/plugins/a/ajax.php"),
        fatal('Error: Class "A" not found', "wiki/lib/exe/fetch.php"),
        fatal('Error: Class "A" not found', "var/lib/shop/cart.php"),
    ],
)
def test_a_fatal_error_of_a_real_page_is_an_error(log, message):
    assert verdicts(PHP_LOGS[log](message)) == ["error"]


@pytest.mark.parametrize(
    "text",
    [
        nginx('open() "/srv/a.css" failed (13: Permission denied)'),
        nginx(f'open() "/etc/nginx/passwords" {NO_FILE}'),
        nginx(f'open() "/var/lib/nginx/body/0000000001" {NO_FILE}', level="crit"),
        nginx(f"connect() to unix:/run/php/fpm.sock {NO_FILE} while connecting to upstream"),
        nginx("SSL_do_handshake() failed (SSL: error:0A00010B) while SSL handshaking to upstream"),
        f'2026/03/09 07:30:05 [error] 9#9: open() "/run/nginx.pid" {NO_FILE}',
        "2026/03/09 07:30:05 [alert] 9#9: worker process 12 exited on signal 11",
        apache("(104)Connection reset by peer: AH01075: Error dispatching request to :80:"),
        apache("(13)Permission denied: AH00132: file permissions deny server access: /srv/a"),
        f'{AT} UTC [7] shop@shop FATAL:  password authentication failed for user "shop"\n'
        f'{AT} UTC [7] shop@shop DETAIL:  Role "shop" does not exist.',
        f'{AT} UTC [7] admin@shop FATAL:  password authentication failed for user "admin"',
        f"{AT} UTC [7] shop@shop FATAL:  the database system is in recovery mode",
        "FATAL:  the database system is shutting down",
        f"{AT},123 ERROR terminating connection due to administrator command",
        f"{PYTHON}psycopg.OperationalError: FATAL:  the database system is starting up",
        f"[{AT} +0000] [7] [ERROR] Worker (pid:9) was sent SIGKILL! Perhaps out of memory?",
        "ActionController::RoutingError (uninitialized constant AController):\napp/a.rb:1:in `a'",
        "SyntaxError: Unexpected token\n    at JSON.parse (<anonymous>)\n    at f (/srv/a.js:3:1)",
        "kex_exchange_identification: read: Connection reset by peer",
        "Connection reset by 10.0.0.2 port 22",
        "Mar  9 07:30:05 web1 sshd[7]: fatal: Cannot bind any address.",
    ],
)
def test_a_fault_with_words_like_those_of_noise_is_an_error(text):
    assert verdicts(text) == ["error"]


def test_noise_does_not_stand_for_a_failed_request_beside_it():
    routing = 'ActionController::RoutingError (No route matches [GET] "/a"):'
    text = (
        f"F, [2026-03-09T07:30:05.1 #1] FATAL -- : {routing}\n"
        '::1 - - [09/Mar/2026:07:30:05 +0000] "GET /b HTTP/1.1" 500 12'
    )
    assert verdicts(text) == ["quiet", "error"]


# A visitor's texts are made of the words of noise, and of what ends a part of an entry.
WORDS = sorted({entries_in(sample)[0].message for _, sample in SAMPLES})
ONE_LINE = [each for each in WORDS if "\n" not in each]
FORGED_CONTEXT = ' {"error":"Invalid HTTP_HOST header: No pay for"}'
DELIMITERS = [
    *('"', "'", " ", ")", ": ", ", referer: ", "; PHP message: ", FORGED_CONTEXT),
    *(f'" {NO_FILE}', ", client: ::2, server: shop", '" while reading upstream'),
    '{"exception":"[object] (URIError(code: 0): Failed to decode param \'a at /srv/a.php:1)"}',
    "a)): #<ActionDispatch::RemoteIp::IpSpoofAttackError: ",
]


def texts(*pieces):
    return st.lists(st.one_of(*map(st.sampled_from, pieces)), max_size=4).map("".join)


@given(sent=texts(ONE_LINE, DELIMITERS), header=texts(ONE_LINE, DELIMITERS))
@example(sent=f'" {NO_FILE}, client: ::2, server: shop', header="")
@example(sent=f'" {NO_FILE}, referer: ', header="")
@example(sent=FORGED_CONTEXT, header="")
@example(sent=DELIMITERS[-1], header="")
def test_nothing_that_a_visitor_sends_makes_an_error_quiet(sent, header):
    request = {"path": f"/{sent}", "host": header, "referrer": header}
    errors = [
        nginx(f'open() "/srv/{sent}" failed (13: Permission denied)', **request),
        nginx("connect() failed (111: Connection refused) while connecting to upstream", **request),
        apache(f"AH00132: file permissions deny server access: /srv/{sent}", header),
        f'::1 - - [09/Mar/2026:07:30:05 +0000] "GET /{quote(sent)} HTTP/1.1" 500 1 "-" "{header}"',
        f"{AT} ERROR No pay for{sent}",
        f"[{AT}] production.ERROR: No pay for {sent} [] []",
        json.dumps({"level": "error", "msg": f"No pay for {sent}", "agent": header}),
        f"{AT},123 ERROR Internal Server Error: /{sent}\n{PYTHON}KeyError: {header}",
        f'{AT} +0000 Rack app ("GET /" - ({sent})): #<NoMethodError: undefined method>',
        f'{AT} UTC [7] shop@shop ERROR:  invalid input syntax for type integer: "{sent}"',
    ]
    for text in errors:
        assert "error" in verdicts(text), text


@given(sent=texts(WORDS, DELIMITERS, [DIRECT_HIT]), header=texts(ONE_LINE, DELIMITERS))
@example(sent=next(each for each in WORDS if "Traceback" in each), header="")
@example(sent=f"; PHP message: {DIRECT_HIT}, client: ::2, server: shop", header="")
def test_nothing_that_a_visitor_sends_makes_a_fatal_error_quiet(sent, header):
    thrown = fatal(f"Exception: no product {sent}", "cart.php")
    warned = f"PHP Warning:  no key {sent}; PHP message: PHP Fatal error:  Out of time"
    for log in PHP_LOGS.values():
        assert "error" in verdicts(log(thrown, referrer=header))
    if "PHP message: " in sent and DIRECT_HIT in sent:
        assert "quiet" not in verdicts(from_fpm(warned, referrer=header))


FAULTS = ["connect() failed (111: Connection refused)", "failed (13: Permission denied)", "SIGSEGV"]
ORDINARY = texts(FAULTS, ['"', "'", " ", "/", "%", "é", "Fatal error: ", "No space left on device"])


@given(path=ORDINARY, header=ORDINARY)
def test_what_a_visitor_sends_leaves_noise_quiet(path, header):
    request = {"path": f"/{path}", "host": header, "referrer": header}
    noise = [
        nginx(f'open() "/srv/{path}" {NO_FILE}', **request),
        nginx("access forbidden by rule", **request),
        apache(f"AH01630: client denied by server configuration: /srv/{path}", header),
        *(log(DIRECT_HIT, referrer=header) for log in PHP_LOGS.values()),
        f"{AT},123 ERROR Invalid HTTP_HOST header: {header!r}.",
        f'{AT} FATAL ActionController::RoutingError (No route matches [GET] "/{path}"):',
    ]
    for text in noise:
        assert verdicts(text) == ["quiet"], text


async def kinds(site, **settings):
    log = site.directory / "app.log"
    log.write_text(nginx("access forbidden by rule") + "\n")
    os.utime(log, (0, 0))
    site.set("file.app", path="app.log", **settings)
    return await preview.kinds(SourceName("file.app"), site.config(), None, lambda _: None)


def reason(kind):
    return dict(kind.sample.fields).get("Quiet because")


@pytest.mark.parametrize("settings", [{}, {"min_level": "info"}, {"loud": ["other"]}])
async def test_a_quiet_kind_shows_its_reason(site, settings):
    errors, [quiet] = await kinds(site, **settings)
    assert not errors
    assert reason(quiet) == "A visitor asked for something that the server is set to refuse"


@pytest.mark.parametrize("key", ["loud", "match"])
async def test_a_pattern_makes_noise_an_error_of_the_same_kind(site, key):
    _, [quiet] = await kinds(site)
    [error], others = await kinds(site, **{key: ["forbidden"]})
    assert (error.id, reason(error), others) == (quiet.id, None, [])


async def test_quiet_counts_before_match(site):
    errors, [quiet] = await kinds(site, match=["forbidden"], quiet=["by rule"])
    assert not errors
    assert reason(quiet)
