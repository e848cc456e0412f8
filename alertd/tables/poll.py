"""One poll of a table: past the cursor, then just behind it, and then what is due of the audit."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from alertd.databases.errors import BadValue
from alertd.model import Event
from alertd.tables import reuse
from alertd.tables.account import Account
from alertd.tables.comparing import MOST_ROWS, Comparer
from alertd.tables.layout import Layout
from alertd.tables.marks import END, FIRST, STRAYS, Mark, address_of, mark_of
from alertd.tables.pace import Pace
from alertd.tables.position import Position
from alertd.tables.statements import Statements

_SHARE = 0.015  # of the time, that the audit's statements take
_LONGEST_REST = 600.0
_LONGEST_TURN = 0.1  # seconds of auditing, before the cursor has its turn again
_MOST_BEHIND = 1_000  # rows behind the cursor, among which late commits are looked for at once
_MOST_ADOPTED = 20_000  # rows in a poll


@dataclass
class Sizes:
    """In rows. They follow how long statements take, and how large rows are."""

    batch: int = 500
    audit: Pace = field(default_factory=Pace)


@dataclass(frozen=True)
class Reading:
    """What one poll brings."""

    layout: Layout
    events: list[Event]
    position: Position
    account: Account
    more: bool  # further rows are waiting
    is_audit_due: bool  # more of it, right now
    behind: int  # how many addresses the cursor is from the end, or without one, how many rows
    took: float  # seconds, without the audit


class Poll:
    def __init__(
        self,
        table: Statements,
        account: Account,
        comparer: Comparer,
        position: Position,
        sizes: Sizes,
    ) -> None:
        self.table = table
        self.position = position
        self._layout = table.layout
        self._account = account
        self._comparer = comparer
        self._sizes = sizes
        self._start = STRAYS if self._layout.axis.strays else FIRST  # of the table's marks
        self._more = False

    def make(self, now: float, room: int, idle: float, *, begins_pass: bool) -> Reading:
        """`idle` is how many seconds before now may count as the audit's rest."""
        comparer, sizes = self._comparer, self._sizes
        comparer.size, comparer.space = sizes.batch, room
        if begins_pass and self.position.audited is None:
            self.position = replace(self.position, audited=STRAYS)
        behind, took = address_of(self._follow_cursor() - self.position.cursor), self.table.spent
        is_due = len(comparer.events) >= comparer.size > 1 or self._audit(now, idle)
        if self._more and not self._layout.followed_by:
            with suppress(BadValue):
                behind = (
                    self.table.digest(STRAYS, FIRST).rows - self._account.digest(STRAYS, FIRST).rows
                )
        sizes.batch = self._next_batch(room)
        position = replace(self.position, adoption=self.position.adoption and comparer.adoption)
        return Reading(
            self._layout, comparer.events, position, self._account, self._more, is_due, behind, took
        )

    def unread(self) -> Iterator[Mark]:
        """The marks of the rows that have not been counted, in order. It changes nothing."""
        low = self._start
        while low < END:
            high, is_same = self._narrow(low, END)
            if not is_same:
                high, _, new, _ = self._comparer.compare(low, high)
                yield from sorted(new)
            low = high

    def _next_batch(self, room: int) -> int:
        """It doubles through a backlog, as far as its rows fit."""
        size, rows = self._comparer.size, len(self._comparer.events)
        if self._more and size == self._sizes.batch:
            fitting = int(0.9 * room * rows / max(self.table.fetched, 1))
            size = min(2 * size, max(fitting or 2 * size, size))
        return min(size, MOST_ROWS)

    def _follow_cursor(self) -> Mark:
        """Returns the end of the table's marks."""
        self._check_witnesses()
        top, cursor = self.table.top(), self.position.cursor
        if top < cursor and not self._layout.keeps_absent:  # those keys may be given out again
            self._account.clear(top)
        reached = min(cursor, top)
        if reached < top:
            end = min(self.table.step(cursor, self._comparer.size) or top, top)
            reached = self._comparer.mend(cursor, end, is_ahead=True)
            if self._is_audited_until(cursor):  # then the pass need not compare those again
                self.position = replace(self.position, audited=reached)
        self.position, self._more = replace(self.position, cursor=reached), reached < top
        if self._layout.is_indexed and not self._more and (behind := min(cursor, top)) > FIRST:
            rows = min(self._sizes.audit.rows // 4 + 1, _MOST_BEHIND)
            low = self.table.step(behind, -rows - 1) or FIRST
            low = min(low, mark_of(address_of(behind - 1)))  # more rows may come at its last time
            if (
                not self._matches(low, behind)
                and (end := self._comparer.mend(low, behind)) < behind
            ):
                self.position, self._more = replace(self.position, cursor=end), True
        if self.position.cursor != cursor or self._comparer.events:
            witnesses = reuse.witnesses(self.table, self._account, self.position.cursor)
            self.position = replace(self.position, witnesses=witnesses)
        return top

    def _is_audited_until(self, cursor: Mark) -> bool:
        if (self.position.audited, cursor) == (STRAYS, FIRST):
            return self._start == FIRST or self._matches(STRAYS, FIRST)
        return self.position.audited == cursor

    def _audit(self, now: float, idle: float) -> bool:
        """Goes on with the pass, as far as its rest allows. Returns whether more of it is due."""
        began, counted = self.table.spent, len(self._comparer.events)
        rested = max(self.position.rested_at, now - idle)
        if rested > now + _LONGEST_REST:  # the clock has been set back
            rested = now
        while (low := self.position.audited) is not None and (
            rested <= now or self.position.adoption
        ):
            is_over = self._layout.is_indexed and self.table.spent - began > _LONGEST_TURN
            if is_over or self._account.is_large_change:
                return True
            before = self.table.spent
            reached = self._audit_slice(low)
            has_found = len(self._comparer.events) > counted
            if not (has_found or self.position.adoption):  # reading new rows is no audit
                rested += (self.table.spent - before) / _SHARE
            self.position = replace(self.position, audited=reached, rested_at=rested)
            if reached >= END:
                self.position = replace(self.position, audited=None, audited_at=now, adoption=None)
            elif has_found:
                self._more = True
                return True
        return False

    def _audit_slice(self, low: Mark) -> Mark:
        """What lies past the cursor is left to that, but for marks of rows that have gone."""
        low, cursor = max(low, self._start), self.position.cursor
        high, is_same = self._narrow(low, cursor if low < cursor else END)
        if is_same and not self._account.has_expired(low, high, self._comparer.today):
            return high
        return self._comparer.mend(low, high)

    def _narrow(self, low: Mark, end: Mark) -> tuple[Mark, bool]:
        """The end of the next slice, and whether that is the same in the table and the account."""
        before, rows = self.table.spent, self._sizes.audit.rows
        rows = min(rows, _MOST_ADOPTED) if self.position.adoption else rows
        step = self.table.step(low, rows)
        high = FIRST if low < FIRST else min(step or end, end)
        is_same = self._matches(low, high)
        if step:
            self._sizes.audit.note(rows, self.table.spent - before)
        while not is_same and len(inner := self._account.boundaries(low, high)) > 2:
            high = inner[len(inner) // 2]
            is_same = self._matches(low, high)
        return high, is_same

    def _matches(self, low: Mark, high: Mark) -> bool:
        with suppress(BadValue):
            return self.table.digest(low, high) == self._account.digest(low, high)
        return False

    def _check_witnesses(self) -> None:
        was, now = self.position, self._layout.table.generation
        self.position = replace(was, generation=now)
        if was.witnesses and self._layout.witness and not (now.storage and now == was.generation):
            is_singly, today = bool(self._layout.table.row_id), self._comparer.today
            cursor = reuse.forget_reused(
                self.table, self._account, was.witnesses, today, is_singly=is_singly
            )
            if cursor is not None:
                self.position = replace(self.position, witnesses=(), cursor=cursor)
