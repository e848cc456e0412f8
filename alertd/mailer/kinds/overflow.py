"""The bound on how many kinds of one source are kept apart."""

from collections.abc import Collection
from dataclasses import replace

from alertd.model import KindCount, Nature

MOST_KINDS = 1_000


def is_full(kinds: Collection[object]) -> bool:
    return len(kinds) >= MOST_KINDS


def admitted(kind: KindCount, kinds: Collection[str]) -> KindCount:
    """The kind itself, or its overflow if those kinds leave no room for it."""
    fits = kind.id in kinds or kind.nature is not Nature.ERROR or not is_full(kinds)
    return kind if fits else as_overflow(kind)


def as_overflow(kind: KindCount) -> KindCount:
    """There is one for each level, so that a flood of warnings does not hide a crash."""
    return replace(kind, id=f"overflow.{kind.source}.{kind.severity}", nature=Nature.OVERFLOW)
