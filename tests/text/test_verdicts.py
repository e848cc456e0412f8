"""Which entries are errors, which are quiet and which routine, and that a failure counts once."""

import pytest

from alertd.text import json_messages
from alertd.text.entry import Envelope
from alertd.text.verdicts import Verdict
from alertd.text.whole_texts import entries_in

AT = "2026-03-09 07:30:05"
PYTHON = 'Traceback (most recent call last):\n  File "a.py", line 1, in f\n    g()\nKeyError: 1'
JAVA = "java.io.IOException: read failed\n\tat a.B.c(B.java:5)"
NODE = "TypeError: no\n    at pay (/srv/a.js:3:1)"
THROWN = '{"exception":"[object] (RuntimeException(code: 0): boom at /srv/a.php:3)"} []'


def verdicts(text, **envelope):
    return [entry.verdict.value for entry in entries_in(text, Envelope(**envelope))]


def errors(text):
    return [entry.message for entry in entries_in(text) if entry.verdict is Verdict.ERROR]


@pytest.mark.parametrize(
    "text",
    [
        f"{AT} ERROR all is well",
        f"{AT} WARNING slow\n{PYTHON}",
        f"{AT} WARN retrying\n{JAVA}",
        f"[{AT}] app.INFO: write: No space left on device [] []",
        "[09-Mar-2026 07:30:05 UTC] PHP Notice:  fwrite(): errno=28 No space left on device",
        f"[{AT} +0000] [7] [WARNING] Worker (pid:9) was sent SIGKILL!",
        PYTHON,
        NODE,
        "listen tcp :80: bind: address already in use",
        "imported 7 rows, 2 errors",
        "worker 0 failed",
        "worker 0 has failed",
        "process 0 died",
        "network 10.1.0.0 unreachable",
        '{"error":"timeout"}',
        "GET /cart 503 1.2 ms - 12",
        f'{AT} ERROR payments "POST /v1/charges" 402 card declined',
        f"{AT} WARN slow\nError: connect ECONNREFUSED 10.0.0.1:5432",
        f"[{AT} +0000] [7] [WARNING] Worker with pid 9 was terminated due to signal 11",
        '{"message":"payment failed","error":"declined","url":"/pay","status":402}',
        '{"a":' * 9 + "1" + "}" * 8 + ',  "level":"error","message":"Got 404"}',
        "Warning: backup failed\n    at f (/srv/a.js:1:2)",
        f"{AT} [crıtıcal] Sunucu",
    ],
)
def test_errors(text):
    assert verdicts(text) == verdicts(text, is_output=True) == ["error"]


@pytest.mark.parametrize(
    "text",
    [
        "listening on port 3000",
        "imported 7 rows, 0 errors",
        "lint found 0 errors",
        "lint found 0 syntax errors",
        "done: 0 failed",
        "all 9 passed 0 failed",
        "finished without error",
        "9 ok 0 failed",
        "9 sent and 0 rejected",
        "done: failed=0 error=null",
        "rotating /var/log/error.log and failed_jobs",
        "[09-Mar-2026 07:30:05 UTC] Automatic updates complete.",
    ],
)
def test_what_says_nothing_of_failure_is_quiet_unless_it_is_a_programs_output(text):
    assert verdicts(text) == ["quiet"]
    assert verdicts(text, is_output=True) == ["routine"]


@pytest.mark.parametrize(
    "text",
    [
        f"{AT} WARNING payment failed",
        f"{AT} DEBUG no cache\n{JAVA}",
        f"[{AT}] app.WARNING: boom {THROWN}",
        f'[{AT}] app.INFO: POST /patients\n\n{{"error":"none of yours"}}',
        '::1 - - [09/Mar/2026:07:30:05 +0000] "GET /?Segmentation fault HTTP/1.1" 404 12',
        f"{AT} [İNFO] Sunucu başladı",
        f'{AT} INFO search q="Segmentation fault"',
        '{"level":"info","msg":"ticket created","title":"No space left on device"}',
        f'[{AT}] app.INFO: POST /a\n{{"severity":"critical","time":"now","description":"asthma"}}',
        f"{AT} INFO mail sent:\nDear Kim,\nwe cannot offer you the job",
        "(node:7) Warning: old\n    at pay (/srv/a.js:3:1)",
    ],
)
def test_routine(text):
    assert verdicts(text) == ["routine"]


@pytest.mark.parametrize("calm", [f"{AT} INFO fine", f"[{AT}] app.INFO: fine [] []"])
@pytest.mark.parametrize(
    "crash",
    [
        "Segmentation fault (core dumped)",
        "terminate called after throwing an instance of 'std::bad_alloc'",
        "sh: 1: wkhtmltopdf: not found",
        '  File "/srv/a.py", line 3\n    def f(\nSyntaxError: invalid syntax',
        "(node:7) UnhandledPromiseRejectionWarning: Error: boom\n    at f (/srv/a.js:1:2)",
    ],
)
def test_no_crash_hides_in_a_calm_entry(calm, crash):
    assert errors(f"{calm}\n{crash}") == [crash]


@pytest.mark.parametrize("warning", ["(node:7) Warning: old", "PHP Deprecated:  old"])
def test_nor_in_a_warning_that_may_have_a_trace_of_its_own(warning):
    assert errors(f"{warning}\n{NODE}") == [NODE]


def test_a_wrappers_times_show_that_a_line_is_no_more_of_a_message():
    text = f"2026-03-09T07:30:05: {AT} ERROR No price\n2026-03-09T07:31:00: Listening"
    assert errors(text) == ["No price"]


def test_an_entry_that_cannot_be_read_stops_no_other(monkeypatch):
    def message_in(text):
        raise MemoryError

    monkeypatch.setattr(json_messages, "message_in", message_in)
    assert errors(f'{{"level":50}}\n{AT} ERROR No price') == ['{"level":50}', "No price"]


def test_a_trace_after_a_calm_entry():
    assert verdicts(f"{AT} INFO fine\n{PYTHON}") == ["routine", "error"]
    assert verdicts(f"{AT} INFO gave up\n{JAVA}") == ["quiet"]


@pytest.mark.parametrize(
    "text",
    [
        f"{NODE}\nGET /cart 500 1.2 ms - 12",
        f"GET /cart 500 1.2 ms - 12\nGET / 200 1.0 ms - 2\n{NODE}",
        f"{AT} ERROR a.Pay - Could not pay\n{JAVA}\n{AT} ERROR a.Servlet - Threw\n{JAVA}",
        f"[{AT}] php.CRITICAL: Uncaught: boom {THROWN}\n[{AT}] request.CRITICAL: Died {THROWN}",
        f'ERROR {AT} log Oops: /a\n{PYTHON}\nERROR {AT} basehttp "GET /a HTTP/1.1" 500 14',
        "PHP Fatal error:  No memory\nFatal error: No memory",
    ],
)
def test_a_failure_that_is_logged_twice_is_one(text):
    [message] = errors(text)
    assert not message.startswith("GET")


@pytest.mark.parametrize(
    "text",
    [
        f"{NODE}\n{NODE}",
        f"{AT} ERROR a.Pay - Connection refused\n{AT} ERROR a.Mail - Connection refused",
        f"{AT} ERROR a.Pay - No\n{JAVA}\n{AT} ERROR a.Mail - No\n{JAVA.replace('B', 'M')}",
        f"{AT} ERROR backup failed\nGET /pay 502 1.2 ms - 12",
        f"worker-1  | {AT} ERROR backup failed\nweb-1  | GET /pay 500 1.2 ms - 12",
        f"{NODE}\nGET /a 500 1.2 ms - 12\nGET /b 500 1.2 ms - 12",
        f"{AT} ERROR a.Pay - Failed\n{JAVA}\n2026-03-09 07:30:09 ERROR a.Ship - Threw\n{JAVA}",
        f"{AT} ERROR a.Pay - Failed\n{AT} ERROR a.Pay - Failed",
        f"{NODE}\n" + "GET / 200 1.0 ms - 2\n" * 20 + "GET /cart 502 1.2 ms - 12",
    ],
)
def test_two_failures_are_two(text):
    assert len(errors(text)) == 2


def test_streams_do_not_mix():
    lines = [("a[1]", line) for line in PYTHON.split("\n")], [("b[2]", "ok")] * 4
    mixed = (line for pair in zip(*lines, strict=True) for line in pair)
    assert errors("\n".join(f"Mar  9 07:30:05 web {who}: {s}" for who, s in mixed)) == [PYTHON]


def test_a_line_that_a_wrapper_has_cut_is_one():
    at = "2026-03-09T07:30:05Z"
    text = f"{at} stdout P ERROR: no \n{at} stderr F fine\n{at} stdout F price"
    assert errors(text) == ["no price"]


@pytest.mark.parametrize("before", [f"[{AT}] app.INFO: order sto", "\r 20%|##   | 2/10 [00:01]"])
def test_an_error_that_is_written_onto_half_a_line(before):
    assert errors(f"{before}[{AT}] app.ERROR: No price") == ["No price"]


def test_an_exceptions_message_may_have_many_lines():
    text = "PrismaError: \nInvalid call:\n\nNo such column\n    at pay (/srv/a.js:3:1)"
    assert errors(f"listening\n{text}\nbye") == [text]
