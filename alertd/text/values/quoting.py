"""Strings in quotes, as programs print them."""

import re

from alertd.display import MASK

# The first is a string within a string of JSON. One that is never closed runs to the end.
QUOTED = re.compile(
    r"""\\"(?:[^\\]|\\\\\\.|\\[^"])*+(?:\\")?|b?"(?:[^"\\]|\\.)*+"?|b?'(?:[^'\\]|\\.)*+'?""",
    re.DOTALL,
)


def emptied(string: str) -> str:
    """A quoted string with the mask in place of its content."""
    quote = string.lstrip("b\\")[0]
    return f"{quote}{MASK}{quote}"
