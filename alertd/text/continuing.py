"""Which lines continue an entry."""

from alertd.levels import Level
from alertd.text import json_messages, times
from alertd.text.drafts import Draft
from alertd.text.head import Head
from alertd.text.traces.following import Fit, Role, has_role, role_of
from alertd.text.verdicts import is_crash, is_death, says_failure

_LONGEST_CRASH = 12  # lines from a crash's first to its frames
_IN_PIECES = 8_000  # characters, from which an entry may be written and read in pieces
_DATA = ("{", "[", "(", '"', "<")  # what a message's data begins with


def takes_bare(draft: Draft, line: str, *, is_late: bool) -> bool:
    """Whether a line without a prefix belongs to the entry in `draft`.

    A line `is_late` if it was not written together with the one before it.
    """
    fit, is_late = draft.trace.fit(line), is_late and draft.size < _IN_PIECES
    if fit is Fit.LAYOUT:
        return not (is_late and line.strip()) or draft.trace.has_begun
    if draft.is_whole or fit is Fit.CRASH or is_death(line):
        return False
    if fit is Fit.TRACE:
        return draft.is_cut_off or not (
            draft.is_below_warning and _begins_without_heading(draft, line)
        )
    if is_late:
        return False
    if fit is Fit.PROSE and _is_milder_than_sent(draft) and not line.startswith(_DATA):
        return False  # the line has been sent as an error, and names no milder level
    if draft.head.format.has_long_messages:
        return not (draft.is_below_warning and has_role(line, Role.OPENING))
    return _owns_trace(draft, line) if fit is Fit.BEGINS else _takes_prose(draft, line)


def takes_prefixed(draft: Draft, line: str, head: Head, *, is_settled: bool) -> str | None:
    """The text that a line with a prefix adds to `draft`, or None if it begins a new entry.

    The line's format `is_settled` if other entries of the log have had it.
    """
    own = draft.head
    if draft.is_whole or not draft.has_prefix:
        return None
    if own.time and not is_settled and _is_in_message(draft, head):
        return line
    if head.format is not own.format or head.writer != own.writer:
        return None
    if head.is_record or head.is_request:
        return None
    if own.format.continues("\n".join(draft.lines[:2]), head.message):
        return head.message
    is_same_logger = head.level in (None, own.level) and head.logger == own.logger
    if not (is_same_logger and own.time and head.tags.strip() == own.tags.strip()):
        return None
    more = " " * (_spaces(line, head) - _spaces(draft.first_line, own)) + head.message
    if own.format.has_long_messages or not _is_more_of_a_trace(draft, more, head):
        return None
    return more if times.are_together(own.time, head.time) else None


def _is_milder_than_sent(draft: Draft) -> bool:
    """Whether an entry has been sent as an error, as to syslog, but names a lower level itself."""
    named, sent = draft.head.level, draft.envelope.level
    return bool(named and sent and named < Level.ERROR <= sent)


def _begins_without_heading(draft: Draft, line: str) -> bool:
    """Whether a frame's line begins a trace that has no heading, as Python's syntax errors do."""
    _, language = role_of(line) or (None, None)
    return bool(language and language.ends_with_exception and not draft.trace.has_begun)


def _owns_trace(draft: Draft, line: str) -> bool:
    """Whether the trace that begins with `line` belongs to the entry in `draft` before it."""
    is_below_error = draft.level and draft.level < Level.ERROR
    if draft.trace.has_frames or (is_below_error and draft.head.format.has_own_traces):
        return False
    if draft.is_blank or (draft.head.level and not draft.is_below_warning):
        return True
    if draft.head.level:
        _, language = role_of(line) or (None, None)
        return bool(language and language.is_logged_at_any_level)
    if draft.trace.has_exception and not draft.has_prefix:
        return has_role(line, Role.OPENING)
    return bool(draft.level and not draft.is_below_warning) or says_failure(draft.lines[0])


def _takes_prose(draft: Draft, line: str) -> bool:
    """Whether a line that has no prefix and is no part of a trace continues the entry."""
    if not draft.has_prefix:
        is_dying = has_role(draft.first_line, Role.CRASH)
        return is_dying and not draft.has_frames and len(draft.lines) < _LONGEST_CRASH
    first = draft.lines[0].rstrip()
    if line.startswith(_DATA) or not first or (first.endswith(":") and not draft.has_frames):
        return True
    if draft.has_frames and not draft.lines[-1].strip():  # its trace has ended
        return says_failure(line)
    if draft.level and draft.level >= Level.ERROR:
        return True
    # It is more of the message, unless the program has printed it past its logger.
    return not (says_failure(line) or is_crash(line, None))


def _is_in_message(draft: Draft, head: Head) -> bool:
    """Whether a line that looks like an entry's first is really more of the draft's message.

    An example is a request's body in JSON.
    """
    is_long = draft.head.format.has_long_messages
    if head.is_record and not head.is_request and not head.inner:
        signs = (head.time, json_messages.has_message(head.message))
        return not (head.level and (all(signs) if is_long else any(signs)))
    if head.time or (head.level and head.level >= Level.CRITICAL):
        return False
    if head.message == "{":
        return True
    awaits_frames = draft.trace.has_exception and not draft.trace.has_frames
    return bool(head.level) and (is_long or awaits_frames)


def _is_more_of_a_trace(draft: Draft, line: str, head: Head) -> bool:
    """Whether a line continues an entry although its logger has written the prefix again."""
    fit = draft.trace.fit(line)
    if fit is Fit.LAYOUT:
        return not head.level or draft.trace.has_begun or (draft.is_blank and bool(line.strip()))
    if fit is Fit.BEGINS:
        return draft.is_blank or (has_role(line, Role.OPENING) and _owns_trace(draft, line))
    return fit is Fit.TRACE


def _spaces(line: str, head: Head) -> int:
    """How many spaces a line's prefix ends with. Those beyond the usual are indentation."""
    prefix = line.removesuffix(head.message)
    return len(prefix) - len(prefix.rstrip())
