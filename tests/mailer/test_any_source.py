"""One text gives one kind, title and masking, from a file, the journal, a process and a table."""

from hypothesis import given
from hypothesis import strategies as st

from alertd.config import schema
from alertd.levels import Level
from alertd.logs.splitting import Ending, Splitter
from alertd.mailer.kinds import counting
from alertd.mailer.kinds.origin import Origin
from alertd.mailer.sources.journal.unit_logs import UnitLog, line_of
from alertd.model import Event, SourceName
from alertd.systemd import journal, naming
from alertd.text.languages import LANGUAGES

SECRET = "Zq7Xk29LmPw4Rt8Vb"
PREFIXES = [
    "2026-03-09 07:30:05,123 ERROR shop.pay - ",
    "[2026-03-09 07:30:05] production.ERROR: ",
    "E, [2026-03-09T07:30:05.123456 #12] ERROR -- : ",
    "2026-03-09T07:30:05.123Z ERROR 12 --- [main] c.e.Shop : ",
    "ERROR:shop.pay:",
    "Mar  9 07:30:05 web1 shop[7]: ERROR: ",
]
MESSAGES = [
    "Payment timeout for order 7",
    "Deadlock in cart 3f6c1b0e-5a7d-4c11-9e52-0a1b2c3d4e5f",
    f"Login failed with password={SECRET}",
    f"GET https://api.example.com/pay?user=ann&hash={SECRET} has failed",
    f"Query failed: update users set name = '{SECRET}' where id = 7",
]
LOGGED_TRACES = [
    "",
    '\nTraceback (most recent call last):\n  File "/srv/a.py", line 1, in f\n    g()\nKeyError: 1',
    "\njava.io.IOException: read failed\n\tat shop.Pay.charge(Pay.java:5)",
    f"\nStack trace:\n#0 /srv/a.php(3): Pay->charge('{SECRET}')\n#1 {{main}}",
]
CRASHES = [text for each in LANGUAGES for text in each.samples if "\n" in text]


def coloured(text, word):
    """As grep marks what it has found."""
    return text.replace(word, f"\x1b[01;31m\x1b[K{word}\x1b[m\x1b[K") if word else text


logged = st.builds("{}{}{}".format, *map(st.sampled_from, (PREFIXES, MESSAGES, LOGGED_TRACES)))
words = st.sampled_from(["", "password", "timeout", "Error", "hash"])
texts = st.builds(coloured, logged | st.sampled_from(CRASHES), words)


def from_file(text):
    section = schema.File.model_validate({"path": "/a.log", "min_level": "debug"})
    return Splitter(section).split(f"{text}\n".encode(), 0, Ending.FINAL, 100).entries


def from_journal(text, *, is_process):
    fields = {"_TRANSPORT": "stdout", "PRIORITY": str(naming.STDERR if is_process else 6)}
    lines = (journal.Entry(1e9, {**fields, "MESSAGE": line}) for line in text.split("\n"))
    return UnitLog(line_of(line, is_process=is_process) for line in lines).take(Level.DEBUG, 2e9)


def described(event):
    [seen] = counting.count(Origin(SourceName("any.source"), "anywhere"), [event], 0)
    return seen.kind.id, seen.kind.title, seen.kind.sample


@given(texts)
def test_one_text_is_read_alike(text):
    row = described(Event(text))
    assert SECRET not in repr(row)
    logs = from_file(text), *(from_journal(text, is_process=each) for each in (True, False))
    for [entry] in logs:
        assert described(Event(entry.message, codes=entry.codes, context=entry.context)) == row


def test_colours_hide_no_word():
    one, other = (described(Event(f"\x1b[31m{word}\x1b[0m")) for word in ("timeout", "deadlock"))
    assert one[0] != other[0]
