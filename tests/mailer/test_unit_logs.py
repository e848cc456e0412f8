"""A unit's lines give the same entries, each once, however they are cut into batches."""

import random
from collections import Counter
from pathlib import Path

import pytest

from alertd.levels import Level
from alertd.mailer.sources.journal.unit_logs import LAST_LINES, UnitLog, line_of
from alertd.systemd import journal
from alertd.text.verdicts import Verdict

LOGS = {
    path.name: path.read_text().splitlines()
    for path in sorted((Path(__file__).parents[1] / "text/logs").glob("*.log"))
}
LATER = 1e6


def line(text, time=0.0, *, stream="a", priority=6, cursor="c", **how):
    fields = {"MESSAGE": text, "PRIORITY": str(priority), "_STREAM_ID": stream}
    entry = journal.Entry(float(time), fields | {"_TRANSPORT": "stdout"})
    return line_of(entry, cursor, **{"is_process": False} | how)


def errors(entries):
    return [entry.message for entry in entries if entry.verdict is Verdict.ERROR]


def traceback(name, frames):
    places = (f'  File "/srv/{name}.py", line {n}, in step' for n in range(1, frames + 1))
    return ["Traceback (most recent call last):", *places, f"KeyError: '{name}'"]


def as_journald_has_them(chance, streams):
    """The lines of some streams, which take turns. Many in a row have the same time."""
    lines, time, rest = [], 0.0, {name: list(texts) for name, texts in streams.items()}
    while names := [name for name, texts in rest.items() if texts]:
        name, count = chance.choice(names), chance.randint(1, 9)
        for text in rest[name][:count]:
            lines.append(line(text, time, stream=name, cursor=str(len(lines))))
        del rest[name][:count]
        time += chance.choice([0, 0.001, 0.004])
    return lines


def in_batches(chance, lines):
    """The entries that a reader takes who is sometimes restarted, and then reads lines again."""
    log, entries, read = UnitLog(), [], 0
    while read < len(lines):
        batch = lines[read : read + chance.choice([1, 2, 7, 30, 200])]
        read += len(batch)
        for each in batch:
            log.add(each)
        entries += log.take(Level.ERROR, batch[-1].time)
        if chance.random() < 0.2:
            log = UnitLog(lines[:read], taken=int(log.first_waiting.cursor))
    entries += log.take(Level.ERROR, LATER)
    assert not log.first_waiting
    assert not log.take(Level.ERROR, LATER)
    return entries


@pytest.mark.parametrize("name", LOGS)
def test_a_frameworks_log_gives_the_same_errors_however_it_is_cut(name):
    chance = random.Random(name)
    for _ in range(2):
        lines = as_journald_has_them(chance, {"a": LOGS[name] * (400 // len(LOGS[name]))})
        whole = errors(UnitLog(lines).take_all(Level.ERROR))
        assert whole
        assert errors(in_batches(chance, lines)) == whole


@pytest.mark.parametrize("seed", range(8))
def test_each_entry_of_streams_that_take_turns_is_taken_once(seed):
    chance, streams, expected = random.Random(seed), {"a": [], "b": [], "c": []}, []
    for number in range(30):
        error = chance.choice(
            [traceback(f"k{number}", chance.choice([1, 5, 200])), [f"item A{number} failed"]]
        )
        streams[chance.choice("abc")] += [*error, *["Served a page"] * chance.choice([1, 3, 60])]
        expected.append("\n".join(error))
    lines = as_journald_has_them(chance, streams)
    assert Counter(errors(in_batches(chance, lines))) == Counter(expected)


@pytest.mark.parametrize(
    ("text", "stdout", "stderr"),
    [
        ("Listening on port 80", Verdict.ROUTINE, Verdict.QUIET),
        ("Cannot open the cache", Verdict.ERROR, Verdict.ERROR),
        ("2026-03-09 07:30:05 INFO Listening", Verdict.ROUTINE, Verdict.ROUTINE),
        ("2026-03-09 07:30:05 ERROR No rates", Verdict.ERROR, Verdict.ERROR),
    ],
)
def test_a_workers_stream_matters_only_for_a_line_that_says_nothing(text, stdout, stderr):
    for priority, verdict in ((6, stdout), (3, stderr)):
        [entry] = UnitLog([line(text, priority=priority, is_process=True)]).take_all(Level.DEBUG)
        assert entry.verdict is verdict


@pytest.mark.parametrize("how", [{}, {"is_process": True, "stderr": Level.ERROR}])
@pytest.mark.parametrize("first", ["INFO Calm", "2026-03-09 07:30:05 WARNING Slow"])
def test_a_line_that_is_sent_as_an_error_does_not_hide_in_a_milder_entry(first, how):
    log = UnitLog(line(text, priority=3, **how) for text in (first, "No rates today"))
    assert errors(log.take_all(Level.ERROR)) == ["No rates today"]


def test_an_error_does_not_wait_for_a_busy_log_to_pause():
    log = UnitLog()
    for tenth in range(15):
        log.add(line(f"item A{tenth} failed", tenth / 10))
    assert errors(log.take(Level.ERROR, 1.4))[0] == "item A0 failed"


def test_a_line_that_came_during_the_read_waits_but_none_from_before_the_clock_was_set():
    assert not UnitLog([line("It failed", 102)]).take(Level.ERROR, 100)
    assert UnitLog([line("It failed", 3700)]).take(Level.ERROR, 100)


def test_a_trace_that_comes_late_is_taken_once_with_its_first_line():
    log = UnitLog([line("TypeError: no cart", 0)])
    assert errors(log.take(Level.ERROR, 1)) == ["TypeError: no cart"]
    log.add(line("    at total (/srv/cart.js:3:9)", 5))
    assert not log.take(Level.ERROR, 5)
    assert errors(log.take(Level.ERROR, 6)) == [
        "TypeError: no cart\n    at total (/srv/cart.js:3:9)"
    ]
    log.add(line("Served a page", 7))
    assert not errors(log.take(Level.ERROR, 8))


def test_an_entry_without_end_is_taken_once():
    log, entries = UnitLog([line("TypeError: no cart")]), []
    for _ in range(7):
        for _ in range(2_000):
            log.add(line("    at total (/srv/cart.js:3:9)"))
        entries += log.take(Level.ERROR, 0)
    assert len(entries) == 1
    assert not log.take(Level.ERROR, LATER)


def test_a_line_that_cannot_be_read_again_does_not_wait():
    first, *rest = traceback("card", 3)
    log = UnitLog([line(first, cursor=""), *map(line, rest)])
    assert errors(log.take(Level.ERROR, 0)) == ["\n".join([first, *rest])]
    assert not log.take(Level.ERROR, LATER)


def test_only_the_last_lines_are_left_to_the_mail_about_a_death():
    log = UnitLog(line(f"item A{number} failed", 5) for number in range(400))
    assert len(log.take_all(Level.ERROR, last_words_since=5)) == 400 - LAST_LINES
