"""One frame of a stack trace, in any language."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from alertd.text.languages import EXTENSIONS, LANGUAGE_NAMED, LANGUAGES, compiled
from alertd.text.languages.language import Language

LONGEST_CACHED = 500  # characters of a line, which keeps a cache of lines within a few MiB

_PATTERNS = [(compiled(frame), language) for language in LANGUAGES for frame in language.frames]
_OF_EXCEPTION = re.compile(r"(?:Error|Exception)(?:(?:\.|::|->)[\w<>]+)?$")
_GROUPS = ("file", "line", "column", "function", "source")


class Frame(NamedTuple):
    """One frame of a stack trace: a place in the code, and whether it is the application's."""

    language: str
    file: str = ""
    line: str = ""
    column: str = ""
    function: str = ""  # that the line is in
    source: str = ""  # what the line says or calls, if the trace has that
    is_own: bool = False  # it is the application's, rather than a library's

    @property
    def record(self) -> Language:
        """The record that describes the frame's language."""
        return LANGUAGE_NAMED[self.language]

    @property
    def file_name(self) -> str:
        return self.file.replace("\\", "/").rpartition("/")[2]

    @property
    def is_of_platform(self) -> bool:
        """Whether the frame's function comes with the language."""
        return bool(compiled(self.record.platform_functions).match(self.function))

    @property
    def is_anonymous(self) -> bool:
        """Whether the frame's function has no name, so that only its line identifies it."""
        return bool(compiled(self.record.anonymous).fullmatch(self.function))

    @property
    def makes_exception(self) -> bool:
        """Whether the frame is in an exception's constructor or factory, not where it is thrown."""
        return bool(_OF_EXCEPTION.search(self.function))

    def completed(self, found: re.Match[str]) -> "Frame":
        """A copy of the frame, with its empty fields filled in from a match's named groups."""
        groups = found.groupdict()
        file, line, column, function, source = (
            getattr(self, name) or (groups.get(name) or "").strip() for name in _GROUPS
        )
        is_own = _is_own(self.record, file, function)
        return Frame(self.language, file, line, column, function, source, is_own)


def frame_in(line: str) -> Frame | None:
    """The stack frame that a line describes, or None.

    Where several languages have the line's form, the file's extension decides.
    """
    return _cached_frame_in(line) if len(line) <= LONGEST_CACHED else _frame_in(line)


def _frame_in(line: str) -> Frame | None:
    first = None
    for pattern, language in _PATTERNS:
        if found := pattern.match(line):
            frame = Frame(language.name).completed(found)
            extension = frame.file.rpartition(".")[2]
            if extension in language.extensions or extension not in EXTENSIONS:
                return frame
            first = first or frame
    return first


# The traces of a storm have most of their lines in common.
_cached_frame_in = lru_cache(maxsize=2_000)(_frame_in)


def in_their_functions(frames: Sequence[Frame]) -> Iterator[Frame]:
    """Frames that name the function they call, changed to name the function they are in.

    A frame is in the function that the next frame calls. Frames without a file are left out.
    """
    callers = [*(frame.function for frame in frames[1:]), ""]
    for frame, caller in zip(frames, callers, strict=True):
        if frame.file:
            yield frame._replace(function=caller, source=frame.function)


@lru_cache(maxsize=1_000)
def _is_own(language: Language, file: str, function: str) -> bool:
    """Whether a file and function are the application's, not a library's or the language's."""
    return bool(file or function) and not (
        compiled(language.library_files).search(file.replace("\\", "/"))
        or compiled(language.library_functions).match(function)
        or compiled(language.platform_functions).match(function)
    )
