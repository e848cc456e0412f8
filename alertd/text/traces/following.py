"""Following a stack trace line by line, to tell where it begins and where it ends."""

import re
from enum import Enum, auto
from functools import cache, lru_cache

from alertd.text.languages import LANGUAGES
from alertd.text.languages.language import Language
from alertd.text.patterns import first_of, number_in


class Role(Enum):
    """The part that a line plays in a stack trace.

    A line that could play several gets the first.
    """

    CRASH = "crash"
    CAUSE = "cause"
    OPENING = "opening"
    FRAME = "frames"
    EXCEPTION = "exception"


class Fit(Enum):
    """How a line relates to the stack trace, if any, in the lines before it."""

    TRACE = auto()  # it is more of their trace
    LAYOUT = auto()  # it is empty or indented, or only closes a bracket
    BEGINS = auto()  # it begins a trace, which they may have announced
    CRASH = auto()  # it begins a trace that has nothing to do with them
    PROSE = auto()


# The start of a line that is sure to be one more frame, once a trace has some.
MORE_FRAMES = re.compile(rb"#\d++ |[ \t]{1,8}+at ")
NO_MORE_FRAMES = re.compile(rb"\n(?!%b)" % MORE_FRAMES.pattern)

_LAYOUT = re.compile(r"""\s | $ | ["}\])]+[,;]?(?:\ \[\]|\ \{.*)?\s*$""", re.VERBOSE)


_ROLES = [
    (role, language, pattern)
    for role in Role
    for language in LANGUAGES
    for pattern in (language.frames if role is Role.FRAME else [getattr(language, role.value)])
]


@cache
def _any_role() -> re.Pattern[str]:
    """One pattern that matches a line of any role in any language, in the order of _ROLES."""
    return first_of(pattern for *_, pattern in _ROLES)


@lru_cache(maxsize=512)  # most lines of a trace are those of the last one
def _role_of(line: str) -> tuple[Role, Language] | None:
    found = _any_role().match(line)
    return _ROLES[number_in(found)][:2] if found else None


def role_of(line: str) -> tuple[Role, Language] | None:
    """A line's role in a stack trace and its language, or None if it may as well be prose."""
    line = line.rstrip() or line
    return _role_of(line if len(line) < 1_500 else line[:700] + line[-700:])


def has_role(line: str, role: Role) -> bool:
    found = role_of(line)
    return found is not None and found[0] is role


@cache
def _within(language: Language) -> re.Pattern[str]:
    """A language's pattern for the other lines that its traces can have."""
    return re.compile(language.within, re.VERBOSE)


class TraceSoFar:
    """What the lines of one entry have shown of a trace."""

    def __init__(self) -> None:
        self.languages: set[Language] = set()  # several, where a line has the form of several
        self.has_frames = False
        self.has_exception = False
        self.awaits_exception = False  # after frames that come before it
        self._awaits_cause = False

    @property
    def has_begun(self) -> bool:
        return bool(self.languages)

    def fit(self, line: str) -> Fit:
        """How a further line would relate to the trace so far. Nothing is changed."""
        role, _ = role_of(line) or (None, None)
        if role is Role.FRAME or (role is Role.CAUSE and self.has_begun):
            return Fit.TRACE
        if self._is_within(line):
            return Fit.TRACE
        if role is Role.CRASH:
            return Fit.CRASH
        if role is Role.OPENING:
            return Fit.TRACE if self._awaits_cause else Fit.BEGINS
        if role is not Role.EXCEPTION and _LAYOUT.match(line):
            return Fit.LAYOUT
        if self.awaits_exception or self._awaits_cause:
            return Fit.TRACE
        if role is Role.EXCEPTION:
            return (
                Fit.TRACE
                if self.has_begun and not (self.has_exception or self.has_frames)
                else Fit.BEGINS
            )
        return Fit.PROSE

    def take(self, line: str) -> None:
        """Updates what is known of the trace with a line that has been added to the entry."""
        role, language = role_of(line) or (None, None)
        if language and role is not Role.CAUSE:
            self.languages.add(language)
        if role is Role.FRAME and language:
            self.has_frames, self._awaits_cause = True, False
            self.awaits_exception = language.ends_with_exception
        elif self.awaits_exception and role is not Role.OPENING and not _LAYOUT.match(line):
            self.has_exception, self.awaits_exception = True, False
        elif role is Role.CAUSE:
            self._awaits_cause = line.rstrip().endswith(":")
        elif role is Role.EXCEPTION:
            self.has_exception, self._awaits_cause = True, False

    def _is_within(self, line: str) -> bool:
        """Whether a line is one that the trace's language has, or a heading that frames follow."""
        line = line.rstrip()
        if any(_within(language).match(line) for language in self.languages):
            return True
        return not self.has_frames and line.lower().endswith(("stack trace:", "[stacktrace]"))
