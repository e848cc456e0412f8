"""The places in a process's text where each instance gets its own number, as in `80{n:02}`."""

import re

# The keys of a process whose text may have them.
KEYS = ("command", "stop_command", "environment", "directory")


def _pattern(name: str) -> re.Pattern[str]:
    """The pattern for a placeholder of this name, with or without a width: `{n}` or `{n:02}`."""
    return re.compile(rf"\{{{re.escape(name)}(?::(?P<width>0?[1-9]))?\}}")


def is_in(text: str, name: str) -> bool:
    """Whether the text has a placeholder of this name."""
    return bool(_pattern(name).search(text))


def filled(text: str, name: str, number: int) -> str:
    """The text with the number for each placeholder of this name. All else is left as it is."""
    return _pattern(name).sub(lambda found: format(number, found["width"] or ""), text)
