"""Making any text safe and short enough to show."""

import re
import unicodedata
from datetime import UTC, datetime

# Controls that move a terminal's cursor, marks that reverse text, and what UTF-8 cannot hold.
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_INVISIBLE = re.compile("[\xa0\xad\u1680\u2000-\u200f\u202f\u205f\u2060\u3000\ufeff]")
# What a terminal obeys and does not show: colours, erasing as by grep, links, and character sets.
_ESCAPE = re.compile(
    r"\x1b(?:\[[0-?]{0,40}+[ -/]?[@-~]|\][^\x07\x1b\n]{0,500}+(?:\x07|\x1b\\)|\([A-Z0])"
)
# Colours and erasing again, where rsyslog, JSON or a repr has spelt the escape character out.
_SPELT_ESCAPE = re.compile(r"(?:#033|(?<!\\)\\{1,2}(?:x1[bB]|u001[bB]|033))\[[\d;]{0,40}+[mK]")
_LINE_BREAK = re.compile("\r\n?|[\x0b\x0c\x85\u2028\u2029]")

# Stands where the middle of a long value was left out. ASCII, since it is sent to databases too.
CUT = "\n[...]\n"


MASK = "***"  # stands where a secret was


def to_text(value: object) -> str:
    """Any value as text. None is empty, and bytes that are no text become "(binary data)"."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        text = value.decode(errors="replace")
        odd = text.count("\ufffd") + text.count("\0")
        return "(binary data)" if odd > len(text) / 10 else text
    return "" if value is None else str(value)


def without_colours(text: str) -> str:
    """The text without the escape sequences by which a program colours or links it."""
    if "[" in text and ("033[" in text or "1b[" in text or "1B[" in text):
        text = _SPELT_ESCAPE.sub("", text)
    return _ESCAPE.sub("", text) if "\x1b" in text else text


def printable(text: str) -> str:
    """The text with plain newlines, and nothing that a terminal or a mail server would act on."""
    return _UNPRINTABLE.sub("\ufffd", _LINE_BREAK.sub("\n", without_colours(text)))


def one_line(text: str) -> str:
    """The text made printable, with each run of whitespace as a single space."""
    return " ".join(printable(text).split())


def invisible_in(text: str) -> str:
    """The Unicode name of a text's first invisible character or odd space, or "" if it has none."""
    found = _INVISIBLE.search(text)
    return unicodedata.name(found[0]).lower() if found else ""


def quoted(name: object) -> str:
    """A name in double quotes, with any invisible character in it spelt out."""
    return '"' + printable(_INVISIBLE.sub(lambda odd: f"<{invisible_in(odd[0])}>", str(name))) + '"'


def clip(text: str, length: int) -> str:
    """The text, cut at its end to `length` characters, with "…" if it was cut."""
    return text if len(text) <= length else text[: max(length - 1, 0)].rstrip() + "…"


def clip_middle(text: str, length: int) -> str:
    """The text, cut in its middle to about `length` characters.

    Both ends are kept: some languages end a stack trace with its cause, others begin with it.
    """
    if len(text) <= length:
        return text
    half = max((length - len(CUT)) // 2, 1)
    return text[:half] + CUT + text[-half:]


def plural(count: int, noun: str) -> str:
    """A number with its noun, such as "1 query" or "1,200 queries"."""
    if count != 1:
        noun = re.sub("(?<=[^aeiou])y$", "ie", noun) + ("es" if noun.endswith("s") else "s")
    return f"{count:,} {noun}"


def span(seconds: float) -> str:
    """A length of time in its two largest units, such as `2h 5min`."""
    if seconds < 1:
        return f"{max(seconds, 0) * 1000:.0f}ms"
    parts: list[str] = []
    rest = round(seconds)
    for unit, size in (("d", 86400), ("h", 3600), ("min", 60), ("s", 1)):
        amount, rest = divmod(rest, size)
        if amount or parts:
            parts.append(f"{amount}{unit}" if amount else "")
    return " ".join(parts[:2]).strip()


def clock(moment: float) -> str:
    """A Unix time as text, in this host's zone."""
    return clock_time(datetime.fromtimestamp(moment, UTC))


def clock_time(time: datetime) -> str:
    """A time as text, in this host's zone. A time without a zone stays as it was written."""
    return f"{time.astimezone() if time.tzinfo else time:%Y-%m-%d %H:%M:%S %Z}".strip()
