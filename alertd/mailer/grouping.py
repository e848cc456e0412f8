"""Telling which events are the same error.

Hiding a new error behind an old one is far worse than splitting one in two, so only what
plainly varies is left out: ids, numbers, times and addresses. Status and error codes stay.
"""

import hashlib
import re

# Part of every kind's id. Raise it when a change to the rules could give an old id a new meaning.
VERSION = 1

_CODE = re.compile(
    r"""(?ix)
    \b(?:status|code|error|errno|sqlstate|http(?:/[\d.]+"?)?|returned|responded\ with|signal)
    (?:[\ _-]?code)?[\s:=\["'(\#]{0,4}(-?(?=[a-z]{0,4}\d)[0-9a-z]{1,5})\b(?![.:-]\d)
    | \b((?-i:[A-Z]{2,6}-?\d{3,5}))\b(?<!\d{6})
    | \b([45]\d\d)\ (?-i:[A-Z][a-z])
    """
)
_VARIABLE = re.compile(
    r"""(?x)
    (?<![\w.+-])[\w.+-]++@[\w-]+(?:\.[\w-]+)+
    | \b[0-9A-Fa-f]{8}(?:-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}\b
    | (?<![A-Za-z0-9])[A-Za-z]*+[0-9][A-Za-z0-9]*+
    """
)


def shape(message: str) -> str:
    """What the messages of one kind have in common."""
    codes = "".join(f"\0{''.join(code)}" for code in _CODE.findall(message))
    return _VARIABLE.sub("#", message) + codes


def kind_id(*parts: str) -> str:
    digest = hashlib.blake2b("\0\0".join(parts).encode(errors="replace"), digest_size=10)
    return f"{digest.hexdigest()}.{VERSION}"


def exception_in(text: str) -> str:
    """The name of the last exception that the text has a line about."""
    names = re.findall(r"(?m)^(?:.{0,60}Uncaught )?([\w.\\]{0,200}(?:Error|Exception))\b", text)
    return names[-1] if names else ""
