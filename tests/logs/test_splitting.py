"""Which lines make one entry."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from alertd.config import schema
from alertd.logs.splitting import Ending, Splitter
from alertd.text import routine_lines
from alertd.text.verdicts import Verdict
from alertd.text.whole_texts import entries_in
from tests.text.test_first_lines import AT, FORMS

MAILABLE = (Verdict.ERROR, Verdict.QUIET)
TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line 1, in f\n    g()\nKeyError: 1'
CHAINED = f"{TRACEBACK}\n\nDuring handling of the above exception, it broke:\n\n{TRACEBACK}"
JAVA = "java.io.IOException: read failed\n\tat a.B.c(B.java:5)\nCaused by: a.Oops: b\n\t... 1 more"
PANIC = "panic: no\n\ngoroutine 1 [running]:\nmain.pay(0x1)\n\t/srv/pay.go:5 +0x1d\nexit status 2"
NODE = "/srv/a.js:3\nthrow e\n^\n\nTypeError: no\n    at pay (/srv/a.js:3:1)\n\nNode.js v20.1.0"
# Each with {L} for its level.
ENTRIES = [
    f"{AT},1 {{L}} It broke\n{CHAINED}\nwith a second line",
    f"{AT},1 {{L}} c.e.Shop - It broke\n{JAVA}",
    f'[{AT}] a.{{L}}: It\nbroke {{"exception":"[object] (E)\n[stacktrace]\n#0 {{main}}\n"}} ',
    f"F, [{AT} #1] {{L}} -- : [a1]   \n[a1] NoMethodError (no):\n[a1] app/a.rb:5:in `b'",
    f"{AT} UTC [7] a@b {{L}}:  It broke\n\tat length",
]


def entries(text, **options):
    data = text if isinstance(text, bytes) else f"{text}\n".encode()
    found = Splitter(schema.File.model_validate({"path": "/a.log", **options})).split(
        data, 0, Ending.FINAL, 10**6
    )
    assert found.end == len(data)
    return [entry.text for entry in found.entries]


@pytest.mark.parametrize("form", ENTRIES)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_what_continues_an_entry_shares_its_fate(form, ending):
    error, warning = (form.replace("{L}", level) for level in ("ERROR", "WARNING"))
    text = "\n".join([warning, error] * 5) + "\n"
    is_error_after_a_warning = "[stacktrace]" not in form and "at length" not in form
    expected = [warning, error] if is_error_after_a_warning else [error]
    found = entries(text.replace("\n", ending).encode())
    assert found == [each.replace("\n[a1] ", "\n") for each in expected] * 5


def test_postgresqls_details_have_a_prefix_each():
    lines = ["ERROR:  no", "DETAIL:  why", "STATEMENT:  SELECT", "LOG:  slow", "STATEMENT:  other"]
    [entry] = entries("\n".join(f"{AT}.1 UTC [7] a@b {line}" for line in lines))
    assert entry.endswith("ERROR:  no\nDETAIL:  why\nSTATEMENT:  SELECT")


@pytest.mark.parametrize(
    "prefix",
    [
        "Mar  9 07:30:05 web1 shop[7]: ",
        "[Mon Mar 09 07:30:05.123456 2026] [wsgi:error] [pid 2:tid 3] [remote 10.0.0.1:5] ",
        "2026-03-09T07:30:05: ",
    ],
)
def test_so_may_a_trace(prefix):
    text = f"Internal Server Error: /cart/\n{CHAINED}"
    found = entries("\n".join(prefix + line for line in f"{text}\n{text}\nOther".split("\n")))
    assert found[:2] == [prefix + text] * 2


@pytest.mark.parametrize("crash", [CHAINED, PANIC, "Segmentation fault", "ERROR:root:no"])
@pytest.mark.parametrize("calm", [f"{AT},1 INFO Fine", '{"level":"warn","msg":"Hm"}'])
def test_a_crash_does_not_hide_behind_a_calm_entry(calm, crash):
    assert entries("\n".join([calm] * 9 + [crash, calm])) == [crash]


def test_without_prefixes_each_line_is_an_entry_unless_it_is_of_a_trace():
    texts = ["one", f"two has failed\n{CHAINED}", "three", NODE, PANIC, "four"]
    assert entries("\n".join(texts)) == texts


def test_a_pattern_can_say_what_begins_an_entry():
    text = "=== 1 ERROR no\nINFO inside\n=== 2 INFO fine\nERROR inside\n=== 3 ?\nmore"
    found = entries(text, entry=r"^=== \d")
    assert found == ["=== 1 ERROR no\nINFO inside", "=== 3 ?\nmore"]


def test_colours_and_stray_bytes_do_no_harm():
    data = b"\xef\xbb\xbf\x1b[32mINFO\x1b[0m fine\n\x1b[31mERROR\x1b[0m caf\xe9 \0\n\n\n"
    assert entries(data) == ["ERROR caf\ufffd \0\n\n"]


LINES = st.sampled_from(
    [form.replace("{L}", level) for form, *levels, _ in FORMS for level in levels]
    + [form.replace("{L}", level) for form in ENTRIES for level in ("ERROR", "INFO")]
    + [TRACEBACK, PANIC, "it failed", "prose", "", "  indented"]
)


@given(st.lists(LINES, min_size=1, max_size=6), st.randoms(use_true_random=False))
def test_the_quick_way_past_calm_entries_changes_nothing(lines, random):
    text = "\n".join(random.choice(lines).replace("12", str(n * 7)) for n in range(60))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(routine_lines, "_WORTH_IT", 0)
        slowly = entries(text)
    assert entries(text) == slowly


@pytest.mark.parametrize(
    "crash",
    [NODE, PANIC, "Segmentation fault", "Fatal error: Uncaught A", "a.rb:3:in `f': no (IOError)"],
)
def test_nor_does_a_sure_crash_behind_a_warning(crash):
    assert entries(f"{AT} WARN slow\n{crash}") == [crash]


def test_monologs_messages_may_say_anything():
    assert entries(f"[{AT}] app.DEBUG: Mail\nSubject: Your payment failed\nSorry") == []


BARE = ["order 12 was paid", "order 12 has failed", "done, 12 errors", "done, 0 errors"]
REQUESTS = ["GET /cart/12 200 1.2 ms - 12", "GET /cart/12 502 1.2 ms - 12", NODE]
TIMED = [f"{AT} {line}" for line in (*BARE, "INFO 12: No space left on device", "INFO order 12")]
# In a log that mixes them, a line without a time is read by whether it has come late.
LOGS = st.sampled_from([BARE + REQUESTS, TIMED + REQUESTS]).flatmap(
    lambda lines: st.lists(st.sampled_from(lines), min_size=1, max_size=4)
)


@given(LOGS, st.randoms(use_true_random=False))
def test_lines_are_counted_alike_however_they_are_read(lines, random):
    """All at once and slowly, or in stretches of any size, with the quick ways."""
    chosen = random.choices(lines, [30, 3, 1, 1][: len(lines)], k=150)
    data = "".join(f"{line.replace('12', str(n + 1))}\n" for n, line in enumerate(chosen)).encode()
    section = schema.File.model_validate({"path": "/a.log"})

    def counted(found):
        return Counter(e.verdict for e in found for _ in range(e.times) if e.verdict in MAILABLE)

    splitter, found, start, formats = Splitter(section), [], 0, ()
    for size in [*sorted(random.sample(range(len(data)), 5)), len(data)]:
        ending = Ending.OPEN if size < len(data) else Ending.FINAL
        some, start, formats = splitter.split(data[:size], start, ending, 10**6, formats)
        found += some
    assert counted(found) == counted(entries_in(data.decode()))


@pytest.mark.parametrize("words", [1, 50, 500])
@pytest.mark.parametrize(("between", "failures"), [(5, 1), (39, 1), (40, 2), (150, 2)])
def test_calm_lines_keep_two_failures_apart_by_their_number_alone(between, failures, words):
    calm = [f"{AT},1 INFO {'Fine ' * words}"]
    first, second = (f"{AT},1 ERROR {said}\n{TRACEBACK}" for said in ("No pay", "Job broke"))
    text = "\n".join([*calm * 50, first, *calm * between, second])
    slowly = [entry for entry in entries_in(text) if entry.verdict is Verdict.ERROR]
    assert len(entries(text)) == len(slowly) == failures


@pytest.mark.parametrize(("between", "is_joined"), [(60, True), (150, False)])
def test_enough_calm_lines_end_another_streams_entry(between, is_joined):
    calm = [f"{AT},1 INFO {'Fine ' * 50}"]
    first, frame = "web-1  | TypeError: no", "    at pay (/srv/a.js:3:1)"
    text = "\n".join([*calm * 50, first, *calm * between, f"web-1  | {frame}"])
    assert (f"{first}\n{frame}" in entries(text)) is is_joined


@pytest.mark.parametrize(("before", "failures"), [(5, 1), (70, 2)])
def test_calm_lines_are_counted_only_up_to_a_crash_among_them(before, failures):
    calm, full = [f"{AT},1 INFO Fine"], "No space left on device"
    first, second = f"{AT},1 ERROR [7] shop.pay - {full}", f"{AT},1 INFO {full}"
    text = "\n".join([*calm * 50, first, *calm * before, second, *calm * 70])
    assert len(entries(text)) == failures


def test_a_named_format_is_the_only_one():
    text = f"[{AT}] app.ERROR: No price\n{AT} INFO is part of it"
    assert entries(text, format="monolog") == [text]
    assert entries(text) == [text.partition("\n")[0]]
