"""How far the cursor and the audit have come in a table."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Annotated

from alertd.databases.tables import Generation
from alertd.stored import As
from alertd.tables.layout import Followed, Layout
from alertd.tables.marks import NO_ORDINAL, ORDINALS_START, Mark


@dataclass(frozen=True)
class Adoption:
    """The rows that the audit's next pass takes into the account without making events of them."""

    until: Annotated[int, As("until")]  # the last ordinal that is adopted
    # If the watch's `where` has changed, the old one. Rows that meet it are events as before.
    unless: Annotated[str, As("unless")] = ""
    only_known: Annotated[bool, As("only_known")] = False  # at ordinals that have had a mark
    # How many rows are adopted at NO_ORDINAL, and at each ordinal after `until`. If this is None,
    # all rows without an ordinal are.
    counts: Annotated[dict[int, int] | None, As("counts")] = None
    gaps: Annotated[tuple[tuple[int, int], ...], As("gaps")] = ()  # keys that were yet to commit
    by_old_marks: Annotated[bool, As("by_old_marks")] = False  # format 4's, in place of ordinals

    def covers(self, ordinal: int) -> bool:
        """Whether all rows at this ordinal count as old, and are adopted without events."""
        gap = bisect_left(self.gaps, ordinal, key=lambda each: each[1])
        is_in_gap = gap < len(self.gaps) and self.gaps[gap][0] <= ordinal
        has_no_ordinal = ordinal < ORDINALS_START if self.by_old_marks else ordinal == NO_ORDINAL
        return ordinal <= self.until and not (
            is_in_gap or (has_no_ordinal and self.counts is not None)
        )


@dataclass(frozen=True)
class Position:
    """How far a watch's cursor and audit have come in its table, as stored in the state."""

    followed: Annotated[Followed, As("origin")]
    # What the marks are made of. Empty from a conversion of format 4 until the first poll.
    basis: Annotated[str, As("marked_by")]
    where: Annotated[str, As("where")] = ""
    cursor: Annotated[Mark, As("next")] = ORDINALS_START
    # The last keys that were counted, each with a checksum of its message. See `reused_keys.py`.
    last_counted: Annotated[tuple[tuple[int, int], ...], As("last_counted")] = ()
    generation: Annotated[Generation, As("generation")] = Generation()  # noqa: RUF009 (immutable)
    # As they were in the table. They are empty in a position that is older than these fields.
    key_type: Annotated[str, As("key_type")] = ""
    time_type: Annotated[str, As("time_type")] = ""
    primary_key: Annotated[tuple[str, ...], As("primary_key")] = ()
    restored: Annotated[int, As("restored")] = 0  # rows so far, while a restore is waited for
    adoption: Annotated[Adoption | None, As("adoption")] = None
    audited: Annotated[Mark | None, As("audited")] = None  # how far a pass has come, if one is on
    audited_at: Annotated[float | None, As("audited_at")] = None  # when the last one ended
    rested_at: Annotated[float, As("rested_at")] = 0  # when the audit may go on

    @property
    def axis_basis(self) -> str:
        """The part of `basis` that names the type of the followed key or time."""
        return self.basis.partition(";")[0]

    def fits(self, layout: Layout) -> bool:
        """Whether the layout gives each row the mark that it had when this position was stored."""
        return self.basis == layout.basis and self.time_type in ("", layout.time_type)

    def has_checksums_of(self, layout: Layout) -> bool:
        """Whether each row keeps its checksum under the layout, whatever becomes of its ordinal."""
        is_followed_part = layout.followed_by in layout.identity + layout.recurrence
        has_same_terms = self.basis.partition(";")[2] == layout.basis.partition(";")[2]
        return has_same_terms and not is_followed_part
