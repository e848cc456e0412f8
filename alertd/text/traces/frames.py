"""One frame of a stack trace, in any language."""

import re
from functools import lru_cache
from typing import NamedTuple

from alertd.text.languages import LANGUAGES
from alertd.text.languages.language import Language

_PATTERNS = [
    (re.compile(frame, re.VERBOSE), language) for language in LANGUAGES for frame in language.frames
]
# One language's frame can have the form of another's, so the libraries of all count for each.
_LIBRARY_FILE = re.compile("|".join(f"(?:{each.library_files}\n)" for each in LANGUAGES), re.X)
_LIBRARY_FUNCTION = re.compile("|".join(f"(?:{e.library_functions}\n)" for e in LANGUAGES), re.X)
_PLATFORM = re.compile("|".join(f"(?:{each.platform_functions}\n)" for each in LANGUAGES), re.X)


class Frame(NamedTuple):
    file: str = ""
    line: str = ""
    function: str = ""  # that the line is in
    source: str = ""  # what the line says or calls, if the trace has that
    language: str = ""

    @property
    def is_own(self) -> bool:
        """Whether it is the application's, rather than a library's."""
        return _is_own(self.file, self.function)

    @property
    def is_of_platform(self) -> bool:
        return bool(_PLATFORM.match(self.function))


def frame_in(line: str) -> Frame | None:
    for pattern, language in _PATTERNS:
        if found := pattern.match(line):
            file, function = found["file"] or "", found.groupdict().get("function") or ""
            return Frame(file, found["line"] or "", function.strip(), "", _name(language, line))
    return None


def _name(language: Language, line: str) -> str:
    return "xdebug" if language.name == "php" and "#" not in line[:8] else language.name


@lru_cache(maxsize=2_000)
def _is_own(file: str, function: str) -> bool:
    is_library = _LIBRARY_FILE.search(file.replace("\\", "/")) or _LIBRARY_FUNCTION.match(function)
    return bool(file or function) and not (is_library or _PLATFORM.match(function))
