"""The bound on how many kinds of one source are kept apart."""

from collections.abc import Collection
from dataclasses import replace

from alertd.levels import Level
from alertd.model import KindCount, Nature

MOST_KINDS = 1_000
_FREQUENT = 5  # events in a batch


def is_full(kinds: Collection[object]) -> bool:
    return len(kinds) >= MOST_KINDS


def has_room(kinds: Collection[object], severity: Level, count: int) -> bool:
    """For one more. As many again are kept for the severe and the frequent."""
    is_notable = severity >= Level.CRITICAL or count >= _FREQUENT
    return len(kinds) < MOST_KINDS * (1 + is_notable)


def admitted(kind: KindCount, kinds: Collection[str]) -> KindCount:
    """The kind itself, or its overflow if those kinds leave no room for it."""
    is_known = kind.id in kinds or kind.nature not in (Nature.ERROR, Nature.REPORT)
    return kind if is_known or has_room(kinds, kind.severity, kind.count) else as_overflow(kind)


def as_overflow(kind: KindCount) -> KindCount:
    """There is one for each level, so that a flood of warnings does not hide a crash."""
    return replace(kind, id=f"overflow.{kind.source}.{kind.severity}", nature=Nature.OVERFLOW)
