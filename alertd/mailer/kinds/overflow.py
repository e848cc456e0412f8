"""The bounds on how many kinds of one source are kept apart. Quiet kinds have their own."""

from collections.abc import Collection
from dataclasses import replace

from alertd.levels import Level
from alertd.model import KindCount, Nature

MOST_KINDS = 1_000
MOST_QUIET = 200
_FREQUENT = 5  # events in a batch


def is_full(kinds: Collection[object], most: int = MOST_KINDS) -> bool:
    return len(kinds) >= most


def has_room(
    kinds: Collection[object], severity: Level, count: int, most: int = MOST_KINDS
) -> bool:
    """Whether one more kind can be kept apart beside `kinds`.

    The bound is `most`, and twice that for a kind that is severe or frequent.
    """
    is_notable = severity >= Level.CRITICAL or count >= _FREQUENT
    return len(kinds) < (2 * most if is_notable else most)


def admitted(kind: KindCount, kinds: Collection[str], *, is_quiet: bool = False) -> KindCount:
    """A count as it is, or as overflow if `kinds` leaves no room for one more kind.

    With `is_quiet`, the count and `kinds` are quiet, and the bound for quiet kinds applies.
    """
    is_known = kind.id in kinds or kind.nature not in (Nature.ERROR, Nature.REPORT)
    most = MOST_QUIET if is_quiet else MOST_KINDS
    fits = is_known or has_room(kinds, kind.severity, kind.count, most)
    return kind if fits else as_overflow(kind, is_quiet=is_quiet)


def as_overflow(kind: KindCount, *, is_quiet: bool) -> KindCount:
    """A count, turned into part of its source's overflow: the kind for all that find no room.

    There is one for each level, so that a flood of warnings does not hide a crash, and one for all
    that is quiet.
    """
    if is_quiet:
        title = "Further quiet events, of too many different kinds"
        id_ = f"overflow.{kind.source}.quiet"
        return replace(kind, id=id_, nature=Nature.OVERFLOW, title=title, variants=())
    return replace(kind, id=f"overflow.{kind.source}.{kind.severity}", nature=Nature.OVERFLOW)
