"""Users' own regular expressions, run so that none can hold up a daemon."""

import re
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import regex

_PATIENCE = 0.25  # seconds for one text

_OCTET = r"(?:25[0-5]|2[0-4]\d|1?\d?\d)"
_GROUP = "[0-9a-fA-F]{1,4}"
READY_MADE = {
    "emails": r"(?<![\w.+-])[\w.+-]{1,64}+(?:@|%40)(?:[\w-]{1,63}+\.)+(?!service\b)[^\W\d_]{2,}",
    "phones": (
        r"(?<![\w+])\+[1-9](?:[ ./()-]{0,2}\d){7,14}(?!\d)"  # international
        r"|(?<![\w.-])(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[ .-]\d{4}(?![\w-])"  # North American
        r"|(?<![\w.:/-])(?!\d\d[./-]\d\d[./-]\d{4}\b)\(?0[1-9](?:[ ./)-]{0,2}\d){7,10}(?![\w:])"
    ),
    "ips": (
        rf"(?<![\w.]){_OCTET}(?:\.{_OCTET}){{3}}(?!\.?\d)"
        rf"|(?<![\w:])(?:{_GROUP}(?::{_GROUP}){{7}}"
        rf"|(?=[a-fA-F:]{{0,38}}\d)(?:{_GROUP}(?::{_GROUP}){{0,6}})?::(?:{_GROUP}:){{0,6}}"
        rf"(?:[\d.]{{7,15}}|{_GROUP})?)(?![\w(])"
    ),
}


@dataclass(frozen=True)
class Pattern:
    """Python's syntax on the regex library, which lets other threads run and can give up."""

    source: str

    @classmethod
    def parse(cls, written: str) -> "Pattern":
        try:
            return cls(re.compile(READY_MADE.get(written, written)).pattern)
        except (re.error, OverflowError, RecursionError) as error:
            # Not quoted, since a pattern may spell out the secret that it hides.
            raise ValueError(f"this is no regular expression: {error}") from None

    def search(self, text: str) -> "regex.Match[str] | None":
        """Raises `TimeoutError` if the pattern backtracks without end."""
        return _compiled(self.source).search(text, concurrent=True, timeout=_PATIENCE)

    def replace(self, text: str, by: str) -> str:
        """Likewise."""
        return _compiled(self.source).sub(
            lambda match: match[0] and by, text, concurrent=True, timeout=_PATIENCE
        )


@cache
def _compiled(source: str) -> "regex.Pattern[str]":
    import regex  # only now, since most configs have no pattern

    return regex.compile(source)
