"""One poll of a table: past the cursor, then just behind it, and then what is due of the audit."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from alertd.databases.errors import BadValue
from alertd.model import Event
from alertd.tables import reused_keys
from alertd.tables.account import Account
from alertd.tables.comparing import Comparer
from alertd.tables.layout import Layout
from alertd.tables.marks import END, ORDINALS_START, START, Mark, mark_of, ordinal_of
from alertd.tables.position import Position
from alertd.tables.statement_size import StatementSize
from alertd.tables.statements import MOST_ROWS, Statements

_SHARE = 0.015  # of the time, that the audit's statements take
_LONGEST_REST = 600.0
_LONGEST_AUDIT = 0.1  # seconds of auditing, before the cursor is followed again
_MOST_BEHIND = 1_000  # rows behind the cursor, among which late commits are looked for at once
_LARGEST_BATCH = 25_000  # rows. Its statements and its commit cost as much as 4,000 rows do
_MOST_ADOPTED = 20_000  # rows in a poll
_PURGE = 400  # rows gone from one slice, which make it worth scanning for the marks of the rest
# Seconds of auditing without rest, for each row that has gone. Writing and deleting it cost more.
_PER_DELETED = 5e-6
_SLOW_END = 0.01  # seconds. A view that takes longer to find its last row has no index for that
_DIGEST_RATE = 2_000_000  # rows a second, roughly


@dataclass
class Sizes:
    """How many rows a watch's statements take at a time.

    The numbers follow how long statements take, and how large rows are.
    """

    batch: int = 500
    audit: StatementSize = field(default_factory=StatementSize)
    ahead: int = 1_000_000  # marks that one scan fetches, at 50 bytes each

    def shrunk(self) -> "Sizes":
        """Much smaller sizes, for use after a statement has timed out."""
        audit = StatementSize(self.audit.rows // 8 + 1)
        return Sizes(self.batch // 8 + 1, audit, max(self.ahead // 2, MOST_ROWS))


@dataclass
class Hints:
    """What the last poll has found out about the table, by which the next can save time."""

    end_took: float = math.inf  # seconds, to find the end of a view
    deleted: int = 0  # rows that the last slice of the audit had lost


@dataclass(frozen=True)
class PollResult:
    """What one poll of a table brings: new events, and the position and account after them."""

    layout: Layout
    events: list[Event]
    position: Position
    account: Account
    more: bool  # further rows are waiting
    is_audit_due: bool  # the audit is to go on at once
    behind: int  # how many ordinals the cursor is from the end, or without one, how many rows
    took: float  # seconds, without the audit
    scans: bool  # each statement reads the whole table


class Poll:
    """One poll of a table, which follows the cursor and then goes on with the audit."""

    def __init__(
        self,
        table: Statements,
        account: Account,
        comparer: Comparer,
        position: Position,
        sizes: Sizes,
        hints: Hints,
    ) -> None:
        self.table = table
        self.position = position
        self._layout = table.layout
        self._account = account
        self._comparer = comparer
        self._sizes = sizes
        self._hints = hints
        self._scan_took = 0.0  # seconds to find the end, if the table is a view without an index
        # The lowest mark that a row of the table can have.
        self._start = START if self._layout.axis.no_ordinal else ORDINALS_START
        self._more = False

    def run(self, now: float, characters: int, idle: float, *, begins_pass: bool) -> PollResult:
        """Reads the rows past the cursor, does what is due of the audit, and returns the result.

        `characters` limits the batch's size. `idle` is how many seconds before now may count as the
        audit's rest.
        """
        comparer, sizes = self._comparer, self._sizes
        comparer.size, comparer.characters = sizes.batch, characters
        if begins_pass and self.position.audited is None:
            self.position = replace(self.position, audited=START)
        top = self._follow_cursor()
        behind, took = ordinal_of(top - self.position.cursor), self.table.spent
        is_full = len(comparer.events) >= comparer.size > 1
        is_due = is_full or self._audit(now, idle)
        if self._more and not self._layout.followed_by:
            with suppress(BadValue):
                behind = (
                    self.table.digest(START, ORDINALS_START).rows
                    - self._account.digest(START, ORDINALS_START).rows
                )
        sizes.batch = self._next_batch(characters)
        position = replace(self.position, adoption=self.position.adoption and comparer.adoption)
        return PollResult(
            self._layout,
            comparer.events,
            position,
            self._account,
            more=self._more,
            is_audit_due=is_due,
            behind=behind,
            took=took,
            scans=self._scans,
        )

    def unread(self) -> Iterator[Mark]:
        """The marks of the table's rows that have not been counted, in order.

        Neither the position nor the account changes.
        """
        low = self._start
        while low < END:
            high, is_same = self._narrow(low, END)
            if not is_same:
                high, _, new, _ = self._comparer.compare(low, high)
                yield from sorted(new)
            low = high

    @property
    def _scans(self) -> bool:
        """Whether each statement has to read the whole table, for lack of an index."""
        return not self._layout.is_indexed or self._scan_took > 0

    def _top(self) -> Mark:
        """The mark above all of the table's rows.

        The time that it takes to find shows whether a view has an index.
        """
        before = self.table.spent
        top = self.table.top()
        if self._layout.table.is_view:
            took = self.table.spent - before
            least = min(took, self._hints.end_took)  # one slow statement may be chance
            self._hints.end_took = took
            self._scan_took = least if least > _SLOW_END else 0
        return top

    def _next_batch(self, characters: int) -> int:
        """The number of rows for the next batch.

        It doubles through a backlog, as far as the rows fit into `characters`.
        """
        size, rows = self._comparer.size, len(self._comparer.events)
        if self._more and size == self._sizes.batch:
            fitting = int(0.9 * characters * rows / max(self.table.fetched, 1))
            size = min(2 * size, max(fitting or 2 * size, size))
        holds_writers = bool(self._layout.table.row_id)
        return min(size, MOST_ROWS if holds_writers else _LARGEST_BATCH)

    def _follow_cursor(self) -> Mark:
        """Counts a batch of the rows past the cursor, and then any late commits just behind it.

        Returns the mark above all of the table's rows.
        """
        self._check_reused_keys()
        top, cursor = self._top(), self.position.cursor
        if top < cursor and not self._layout.keeps_absent(top):
            self._account.clear(top)  # those keys may be given out again
        reached = min(cursor, top)
        if reached < top:
            end = min(self.table.step(cursor, self._comparer.size) or top, top)
            reached = self._comparer.reconcile(cursor, end, is_ahead=True)
            if self._is_audited_until(cursor):  # then the pass need not compare those again
                self.position = replace(self.position, audited=reached)
        self.position, self._more = replace(self.position, cursor=reached), reached < top
        behind = min(cursor, top)
        if self._layout.is_indexed and not self._more and behind > ORDINALS_START:
            rows = min(self._sizes.audit.rows // 4 + 1, _MOST_BEHIND)
            low = self.table.step(behind, -rows - 1) or ORDINALS_START
            low = min(low, mark_of(ordinal_of(behind - 1)))  # more rows may come at its last time
            if not self._matches(low, behind):
                end = self._comparer.reconcile(low, behind)
                if end < behind:
                    self.position, self._more = replace(self.position, cursor=end), True
        if self.position.cursor != cursor or self._comparer.events:
            last_counted = reused_keys.last_counted(self.table, self._account, self.position.cursor)
            self.position = replace(self.position, last_counted=last_counted)
        return top

    def _is_audited_until(self, cursor: Mark) -> bool:
        """Whether the audit's present pass has come exactly as far as the cursor."""
        if (self.position.audited, cursor) == (START, ORDINALS_START):
            return self._start == ORDINALS_START or self._matches(START, ORDINALS_START)
        return self.position.audited == cursor

    def _audit(self, now: float, idle: float) -> bool:
        """Goes on with the audit's pass, as far as its rest allows.

        Returns whether more of the pass is due at once.
        """
        comparer, began = self._comparer, self.table.spent
        rested = max(self.position.rested_at, now - idle)
        if rested > now + _LONGEST_REST:  # the clock has been set back
            rested = now
        # An adoption is to be over soon, since it would take a late row for an old one.
        # So it needs no rest with an index. Without, it rests only after the marks of a whole scan.
        is_free = self.position.adoption and not self._scans
        is_hurried = is_free or (self.position.adoption and rested <= now)
        owed = 0.0  # seconds of statements to rest for
        has_found = False
        while (low := self.position.audited) is not None:
            if not comparer.has_read_ahead(low):
                if has_found:
                    break
                if rested + max(owed, 0) / _SHARE > now and not is_hurried:
                    return False
                is_over = not self._scans and self.table.spent - began > _LONGEST_AUDIT
                if is_over or self._account.is_large_change:
                    return True
            before, deleted, counted = self.table.spent, comparer.deleted, len(comparer.events)
            reached = self._audit_slice(low)
            self._hints.deleted = comparer.deleted - deleted
            if len(comparer.events) > counted:  # reading new rows is no audit
                has_found = True
            elif not is_free:
                owed += self.table.spent - before - self._hints.deleted * _PER_DELETED
            rested_at = rested + max(owed, 0) / _SHARE
            self.position = replace(self.position, audited=reached, rested_at=rested_at)
            if reached >= END:
                self.position = replace(self.position, audited=None, audited_at=now, adoption=None)
                return False
            if has_found and len(comparer.events) >= comparer.size:
                break
        self._more = self._more or has_found
        return has_found

    def _audit_slice(self, low: Mark) -> Mark:
        """Audits one slice of the table from `low` on, and returns the mark at which it ends.

        New rows past the cursor are as a rule left to the cursor. The audit goes there for the
        marks of rows that have gone.
        """
        comparer, cursor = self._comparer, self.position.cursor
        low = max(low, self._start)
        if low < ORDINALS_START:
            end = ORDINALS_START
        elif low < cursor:
            end = cursor
        else:
            end = END
        # Where the table is likely to differ from the account, digests would only cost time.
        if self._scans and (self.position.adoption or self._hints.deleted >= _PURGE):
            comparer.read_ahead(low, end, self._sizes.ahead)
        is_in_purge = self._hints.deleted and self._account.boundaries(low, end)
        if comparer.has_read_ahead(low) or (is_in_purge and not self._scans):
            return comparer.reconcile(low, end)
        high, is_same = self._narrow(low, end)
        if is_same and not self._account.has_expired(low, high, comparer.today):
            return high
        return comparer.reconcile(low, high)

    def _narrow(self, low: Mark, end: Mark) -> tuple[Mark, bool]:
        """The end of the audit's next slice, and whether table and account agree in that slice.

        A slice in which they differ is halved until it agrees or has only a few chunks.
        """
        before, rows = self.table.spent, self._sizes.audit.rows
        rows = min(rows, _MOST_ADOPTED) if self.position.adoption else rows
        # Fewer rows would be no quicker, and a pass would take quadratic time.
        rows = max(rows, int(self._scan_took * _DIGEST_RATE))
        step = self.table.step(low, rows)
        high = ORDINALS_START if low < ORDINALS_START else min(step or end, end)
        is_same = self._matches(low, high)
        if step:
            self._sizes.audit.note(rows, self.table.spent - before)
        while not is_same and len(inner := self._account.boundaries(low, high)) > 2:
            high = inner[len(inner) // 2]
            is_same = self._matches(low, high)
        return high, is_same

    def _matches(self, low: Mark, high: Mark) -> bool:
        """Whether the table and the account have the same digest in a range.

        False if a row's value makes the statement fail.
        """
        with suppress(BadValue):
            return self.table.digest(low, high) == self._account.digest(low, high)
        return False

    def _check_reused_keys(self) -> None:
        """Moves the cursor back if the keys that were last counted now belong to other rows.

        It also notes the table's generation in the position.
        """
        was, now = self.position, self._layout.table.generation
        self.position = replace(was, generation=now)
        if (
            was.last_counted
            and self._layout.message_checksum
            and not (now.storage and now == was.generation)
        ):
            is_singly, today = bool(self._layout.table.row_id), self._comparer.today
            cursor = reused_keys.forget_reused(
                self.table, self._account, was.last_counted, today, is_singly=is_singly
            )
            if cursor is not None:
                self.position = replace(self.position, last_counted=(), cursor=cursor)
