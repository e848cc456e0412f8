"""The place in the code that a message names in its own words."""

import re
from collections.abc import Iterable

from alertd.text.languages import EXTENSIONS, LANGUAGES, compiled
from alertd.text.traces.frames import Frame

# A parser names the line of its input in the same words.
_DATA_FILE = re.compile(r"(?i)\.(?:[ct]sv|txt|xml|jsonl?|xlsx?|log|dat|sql|html?)$|^/tmp/[^.]*$")
# A record that is derived from another has its patterns, so the first to have one is named.
_OF_ANY_LANGUAGE = {place: each.name for each in reversed(LANGUAGES) for place in each.places}


def without_any_place(text: str) -> tuple[str, Frame | None]:
    """Takes the first place in the code, such as a file and line, out of a text with no trace.

    Returns the rest of the text, and the place or None.
    """
    for pattern, language in _OF_ANY_LANGUAGE.items():
        if (found := compiled(pattern).search(text)) and _is_source(found["file"]):
            return _without(found), Frame(language).completed(found)
    return text, None


def without_place(text: str, patterns: Iterable[str], language: str) -> tuple[str, Frame | None]:
    """Takes the last place in the code that a pattern finds out of an exception's text.

    Returns the rest of the text, and the place or None. The first pattern that matches is used.
    """
    for pattern in patterns:
        if found := list(compiled(pattern).finditer(text)):
            return _without(found[-1]), Frame(language).completed(found[-1])
    return text, None


def _without(place: re.Match[str]) -> str:
    """The text that was searched, with a match cut down to its exception's type and message.

    What goes is the place in the code that the match also has.
    """
    groups = place.groupdict()
    heading = f"{groups['type']}: " if groups.get("type") else ""
    before, after = place.string[: place.start()], place.string[place.end() :]
    return before + heading + (groups.get("message") or "") + after


def _is_source(file: str) -> bool:
    """Whether a file's name is that of source code, rather than of data or a URL."""
    if file.rpartition(".")[2] in EXTENSIONS:
        return True
    is_path = ("/" in file or "\\" in file) and "://" not in file
    return is_path and not _DATA_FILE.search(file)
