"""Users' own regular expressions, run so that none can hold up a daemon."""

import re
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import regex

_TIMEOUT = 0.25  # seconds for one text

_OCTET = r"(?:25[0-5]|2[0-4]\d|1?\d?\d)"
_GROUP = "[0-9a-fA-F]{1,4}"
# The patterns that the config can ask for by name.
READY_MADE = {
    # ann@example.com, also with %40 for its @, but not a unit such as getty@tty1.service
    "emails": r"(?<![\w.+-])[\w.+-]{1,64}+(?:@|%40)(?:[\w-]{1,63}+\.)+(?!service\b)[^\W\d_]{2,}",
    "phones": (
        # International: +44 20 7946 0958
        r"(?<![\w+])\+[1-9](?:[ ./()-]{0,2}\d){7,14}(?!\d)"
        # North American: (202) 555-0143
        r"|(?<![\w.-])(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[ .-]\d{4}(?![\w-])"
        # National, with a leading 0: 020 7946 0958, but not a date such as 01.02.2026
        r"|(?<![\w.:/-])(?!\d\d[./-]\d\d[./-]\d{4}\b)\(?0[1-9](?:[ ./)-]{0,2}\d){7,10}(?![\w:])"
    ),
    "ips": (
        # IPv4: 192.0.2.1
        rf"(?<![\w.]){_OCTET}(?:\.{_OCTET}){{3}}(?!\.?\d)"
        # IPv6 in full: 2001:db8:0:0:0:0:0:1
        rf"|(?<![\w:])(?:{_GROUP}(?::{_GROUP}){{7}}"
        # IPv6 with "::", if it has a digit, unlike Face::add: 2001:db8::1 or ::ffff:192.0.2.1
        rf"|(?=[a-fA-F:]{{0,38}}\d)(?:{_GROUP}(?::{_GROUP}){{0,6}})?::(?:{_GROUP}:){{0,6}}"
        rf"(?:[\d.]{{7,15}}|{_GROUP})?)(?![\w(])"
    ),
}


@dataclass(frozen=True)
class Pattern:
    """A regular expression from the config, which gives up on a text after a quarter of a second.

    It has Python's syntax, but runs on the regex library, which has a timeout and lets other
    threads run.
    """

    source: str

    @classmethod
    def parse(cls, written: str) -> "Pattern":
        """The pattern for a regular expression, or for the name of a ready-made one like "emails".

        Raises `ValueError` if it is neither.
        """
        try:
            return cls(re.compile(READY_MADE.get(written, written)).pattern)
        except (re.error, OverflowError, RecursionError) as error:
            # Not quoted, since a pattern may spell out the secret that it hides.
            raise ValueError(f"this is no regular expression: {error}") from None

    def search(self, text: str) -> "regex.Match[str] | None":
        """The pattern's first match in the text, or None.

        Raises `TimeoutError` if the pattern backtracks without end.
        """
        return _compiled(self.source).search(text, concurrent=True, timeout=_TIMEOUT)

    def replace(self, text: str, by: str) -> str:
        """The text with `by` in place of each match that is not empty.

        Raises `TimeoutError` if the pattern backtracks without end.
        """
        return _compiled(self.source).sub(
            lambda match: match[0] and by, text, concurrent=True, timeout=_TIMEOUT
        )


@cache
def _compiled(source: str) -> "regex.Pattern[str]":
    import regex  # only now, since most configs have no pattern

    return regex.compile(source)
