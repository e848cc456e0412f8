"""An entry while its lines come in: which line belongs to it, and what it comes to."""

import re

from alertd.display import clip_middle
from alertd.levels import Level
from alertd.text import json_messages, times
from alertd.text.entry import LONGEST, Entry, Envelope
from alertd.text.formats.format import Wording
from alertd.text.general import GENERAL
from alertd.text.head import Head
from alertd.text.traces.following import Fit, Role, TraceSoFar, role_of
from alertd.text.verdicts import Verdict, is_crash, says_failure

_LONGEST_CRASH = 12  # lines from a crash's first to its frames
_IN_PIECES = 8_000  # characters, from which an entry may be written and read in pieces
_BODY = ("{", "[", "(", '"', "<")  # what a message's data begins with
_LINE_NUMBER = re.compile(r":\d+$")  # which would change with each deploy
_TAGS = re.compile(r"(?:\[[^\]\n]{1,100}+\] )++")


class Draft:
    """The lines of one entry so far. `place` orders lines, and `number` counts them."""

    def __init__(
        self, line: str, head: Head | None, envelope: Envelope, place: int, number: int
    ) -> None:
        self.first_line = line
        self.written = line  # with any wrappers
        self.has_prefix = head is not None
        self.head = head or Head(GENERAL, line)
        self.envelope = envelope
        self.lines = [self.head.message]
        self.place = self.last_place = place
        self.number = self.last_number = number
        self.trace_place: int | None = None  # of the line from which its trace tells the bug
        self.is_blank = not self.head.message.strip()
        self._size = len(line)
        self._trace: TraceSoFar | None = None

    @property
    def trace(self) -> TraceSoFar:
        """What its lines have shown of a trace. Most entries have one line, and are never asked."""
        if not self._trace:
            self._trace = TraceSoFar()
            if not self.is_whole:
                self._trace.take(self.head.message)
        return self._trace

    @property
    def level(self) -> Level | None:
        return self.head.level or self.envelope.level

    @property
    def is_whole(self) -> bool:
        """Whether its first line is all of it."""
        return self.head.is_record or self.head.is_request

    @property
    def has_frames(self) -> bool:
        return (len(self.lines) > 1 or not self.has_prefix) and self.trace.has_frames

    @property
    def awaits_frames(self) -> bool:
        """Whether it is an exception without a prefix, whose message may have more lines."""
        return not self.has_prefix and self.trace.has_begun and not self.trace.has_frames

    def add(self, line: str, place: int, number: int) -> None:
        self.last_place, self.last_number = place, number
        if self.is_whole:
            return
        self.trace.take(line)
        if self.trace_place is None and self.trace.has_frames and not self.trace.awaits_exception:
            self.trace_place = place
        self.add_text(line)

    def add_text(self, text: str) -> None:
        """Adds lines that change nothing about its trace."""
        self.lines.append(text)
        self.is_blank = self.is_blank and not text.strip()
        self._size += len(text) + 1
        if self._size > 4 * LONGEST:
            self.lines[1:] = [clip_middle("\n".join(self.lines[1:]), LONGEST)]
            self._size = len(self.first_line) + LONGEST

    def takes_bare(self, line: str, *, is_late: bool) -> bool:
        """Whether a line without a prefix belongs to it. One that is late was written apart."""
        fit, is_late = self.trace.fit(line), is_late and self._size < _IN_PIECES
        if fit is Fit.LAYOUT:
            return not (is_late and line.strip()) or self.trace.has_begun
        if self.is_whole or fit is Fit.CRASH:
            return False
        if fit is Fit.TRACE:
            return True
        if self.head.format.has_long_messages and not is_late:
            return fit is Fit.PROSE or not self._is_calm() or not _is_opening(line)
        if fit is Fit.BEGINS:
            return not is_late and self._announces(line)
        return not is_late and self._takes_prose(line)

    def takes_prefixed(self, line: str, head: Head, *, is_settled: bool) -> str | None:
        """What a line with a prefix adds to it, or None if the line begins the next entry.

        The line's format `is_settled` if other entries of the log have had it.
        """
        own = self.head
        if not (is_settled or head.time) and own.time and self._has_in_its_message(head):
            return line
        if head.format is not own.format or self.is_whole or head.is_record or head.is_request:
            return None
        if head.writer != own.writer or not self.has_prefix:
            return None
        if own.format.continues("\n".join(self.lines[:2]), head.message):
            return head.message
        is_same_writer = head.level in (None, own.level) and head.logger == own.logger
        if not (is_same_writer and own.time and head.tags.strip() == own.tags.strip()):
            return None
        more = _indent(line, head, self.first_line, own) + head.message
        if own.format.has_long_messages or not self._is_more_of_a_trace(more, head):
            return None
        return more if times.are_together(own.time, head.time) else None

    def entry(self, least: Level, *, has_plain_lines: bool) -> Entry | None:
        """What it comes to. None if it is blank, or routine with a level below `least`."""
        level = self._level_by_trace_or_crash()
        if level and level < least and not self._is_in_doubt():
            return None
        text = "\n".join([self.written, *self.lines[1:]])
        message, level, context, codes = self._wording(level)
        if not message and not (level and self.has_prefix):
            return None
        if level:
            verdict = Verdict.ERROR if level >= Level.ERROR else Verdict.ROUTINE
            verdict = (
                Verdict.QUIET if verdict is Verdict.ROUTINE and self._is_in_doubt() else verdict
            )
        elif self._tells_of_failure(message):
            verdict = Verdict.ERROR
        else:
            is_ordinary = self.envelope.is_output or has_plain_lines
            verdict = Verdict.ROUTINE if is_ordinary else Verdict.QUIET
        if logger := self.head.logger or self.envelope.logger:
            codes += (("logger", _LINE_NUMBER.sub("", logger) if ":" in logger else logger),)
        return Entry(
            clip_middle(text, LONGEST),
            clip_middle(message or text, LONGEST),
            verdict,
            level,
            self._time(),
            codes,
            context,
        )

    def _is_calm(self) -> bool:
        return self.level is not None and self.level < Level.WARNING

    def _announces(self, line: str) -> bool:
        """Whether the trace that this line begins has been logged with it."""
        if self.trace.has_frames:
            return False
        if self.is_blank or (self.head.level and not self._is_calm()):
            return True
        if self.head.level:
            _, language = role_of(line) or (None, None)
            return bool(language and language.is_logged_at_any_level)
        if self.trace.has_exception and not self.has_prefix:
            return _is_opening(line)
        return bool(self.envelope.level and not self._is_calm()) or says_failure(self.lines[0])

    def _takes_prose(self, line: str) -> bool:
        if not self.has_prefix:
            return self._is_crash() and not self.has_frames and len(self.lines) < _LONGEST_CRASH
        if line.startswith(_BODY) or self.is_blank:
            return True
        if self.has_frames and not self.lines[-1].strip():  # its trace has ended
            return says_failure(line)
        if self.level and self.level >= Level.ERROR:
            return not is_crash(line, Level.INFO)
        # It is more of the message, unless the program has printed it past its logger.
        return not (says_failure(line) or is_crash(line, None))

    def _has_in_its_message(self, head: Head) -> bool:
        """Whether a line that seems to have a prefix, but has no time, is more of its message."""
        if self.is_whole:
            return False
        if head.is_record or head.message == "{":
            return not head.level and not head.is_request
        is_fatal = bool(head.level and head.level >= Level.CRITICAL)
        is_unfinished = self.trace.has_exception and not self.trace.has_frames
        return not is_fatal and (self.head.format.has_long_messages or is_unfinished)

    def _is_more_of_a_trace(self, line: str, head: Head) -> bool:
        """Whether a line continues it although its logger has written the prefix again."""
        fit = self.trace.fit(line)
        if fit is Fit.LAYOUT:
            return not head.level or self.trace.has_begun or (self.is_blank and bool(line.strip()))
        if fit is Fit.BEGINS:
            return self.is_blank or (_is_opening(line) and self._announces(line))
        return fit is Fit.TRACE

    def _is_crash(self) -> bool:
        role, _ = role_of(self.head.message) or (None, None)
        return role is Role.CRASH

    def _level_by_trace_or_crash(self) -> Level | None:
        """Its level, which a crash, or a trace after a warning, raises to `error`."""
        level = self.level
        if not level or level >= Level.ERROR or self.head.is_request:
            return level
        if is_crash(self.head.message, level, self.head.format.crashes):
            return Level.ERROR
        if self._has_foreign_trace() and (level is Level.WARNING or not self.head.level):
            return Level.ERROR
        return level

    def _has_foreign_trace(self) -> bool:
        own = self.head.inner or self.head
        return self.has_frames and not own.format.has_own_traces

    def _is_in_doubt(self) -> bool:
        """Whether it has a trace that may have been logged with it, or printed past its logger."""
        return self.level in (Level.INFO, Level.NOTICE) and self._has_foreign_trace()

    def _tells_of_failure(self, message: str) -> bool:
        if self.head.is_record and json_messages.has_error(self.head.message):
            return True
        first = message.partition("\n")[0]
        return (
            self.has_frames
            or self._is_crash()
            or says_failure(first)
            or is_crash(self.head.message, None, self.head.format.crashes)
        )

    def _wording(self, level: Level | None) -> Wording:
        head = self.head
        if head.is_record:
            message = head.message if head.is_request else json_messages.message_in(head.message)
            return Wording(without_tags(message).strip(), level)
        message = "\n".join(self.lines)
        reword = head.format.reword
        if head.inner and (head.format is GENERAL or not reword):
            reword = head.inner.format.reword
        message, inner_level, context, codes = (
            reword(message, level) if reword else Wording(message, level)
        )
        if inner_level is not level and inner_level and is_crash(message, inner_level):
            inner_level = max(inner_level, Level.ERROR)  # whoever has quoted it
        return Wording(message.strip(), inner_level, context, codes)

    def _time(self) -> str | float | None:
        if isinstance(self.envelope.time, float):  # the journal's is sure of its zone
            return self.envelope.time
        if self.head.is_record and self.head.time and self.head.time[4:5] != "-":
            return self.head.time
        written = (self.head.time, self.envelope.time)
        return next(filter(None, (times.in_iso(each) for each in written if each)), None)


def without_tags(text: str) -> str:
    """A text without the tags in brackets that stand before each of its lines, as in Rails."""
    if "\n" not in text or not (tags := _TAGS.match(text)) or f"\n{tags[0]}" not in text:
        return text
    return "\n".join(line.removeprefix(tags[0]) for line in text.split("\n"))


def _is_opening(line: str) -> bool:
    role, _ = role_of(line) or (None, None)
    return role is Role.OPENING


def _indent(line: str, head: Head, first_line: str, first: Head) -> str:
    """The spaces that a prefix has swallowed of a line's indentation."""
    prefixes = line.removesuffix(head.message), first_line.removesuffix(first.message)
    spaces, usual = (len(prefix) - len(prefix.rstrip()) for prefix in prefixes)
    return " " * (spaces - usual)
