"""Bringing the account in line with one range of the table, which yields the rows that are new."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import cycle, islice
from typing import NamedTuple

from alertd import lazy
from alertd.databases.errors import BadValue
from alertd.databases.halving import halves
from alertd.databases.session import Rows
from alertd.model import Event
from alertd.tables import reused_keys
from alertd.tables.account import Absence, Account, Chunk
from alertd.tables.batch_size import BatchTooLarge
from alertd.tables.layout import unreadable
from alertd.tables.mark_list import MarkList
from alertd.tables.marks import Mark, checksum_of, ordinal_of
from alertd.tables.position import Adoption
from alertd.tables.statements import MOST_ROWS, Statements

_MOST_CHUNKS = 4  # that are compared at a time
_KEPT_ABSENT = 30  # days


class Difference(NamedTuple):
    """How a range of the table differs from the account, in numbers of rows for each mark."""

    high: Mark  # how far the comparison has come
    known: Counter[Mark]  # the rows that need no counting
    new: Counter[Mark]  # the rows that are to be counted
    before: Chunk  # what the account has in the range


class Comparer:
    """Compares ranges of a table with the account in one poll, and makes events of new rows."""

    def __init__(
        self, table: Statements, account: Account, adoption: Adoption | None, now: float
    ) -> None:
        self.events: list[Event] = []
        self.deleted = 0  # rows that have been found gone
        self.adoption = adoption
        self.size = MOST_ROWS  # the most rows in a batch
        self.characters = math.inf  # the most characters in a batch
        self.today = int(now // 86400)
        self._table = table
        self._layout = table.layout
        self._account = account
        self._ahead: MarkList | None = None
        self._note = "0"  # SQL for what the adoption needs to know of a row
        self._parse_old_mark: Callable[[object], Mark] | None = None  # after format 4
        if adoption and adoption.unless:
            self._note = f"CASE WHEN {adoption.unless} THEN 1 ELSE 0 END"
        elif adoption and adoption.by_old_marks:
            old_mark_sql = lazy.load("alertd.upgrade.watches:old_mark_sql")
            self._parse_old_mark = lazy.load("alertd.upgrade.watches:parse_old_mark")
            with table.session.reading():
                self._note = old_mark_sql(table.session, table.layout)

    @property
    def _safe_note(self) -> str:
        """SQL for what the adoption needs to know of a row, in a form that no value can fail."""
        return "0" if self.adoption and self.adoption.unless else self._note

    def read_ahead(self, low: Mark, high: Mark, most: int) -> None:
        """Fetches up to `most` marks of a range at once, for many comparisons to use.

        That is for a table of which each comparison would read the whole.
        """
        if not self.has_read_ahead(low):
            self._ahead = self._marks(low, high, most)

    def has_read_ahead(self, low: Mark) -> bool:
        """Whether the marks from `low` on have already been fetched by `read_ahead`."""
        return self._ahead is not None and self._ahead.covers(low)

    def reconcile(self, low: Mark, high: Mark, *, is_ahead: bool = False) -> Mark:
        """Makes events of a range's new rows, and brings the account in line with the table there.

        Returns the mark up to which that is done, which may be before `high`. `is_ahead` says that
        most rows there will be new.
        """
        is_whole = not checksum_of(low)  # false amid an ordinal whose rows did not fit a batch
        if is_ahead and is_whole and not self.adoption and self._take_all(low, high):
            return high
        difference = self.compare(low, high)
        while True:
            try:
                return self._apply(low, difference)
            except BatchTooLarge as error:
                self._shrink(error)

    def compare(self, low: Mark, high: Mark) -> Difference:
        """How the table differs from the account, in as much of a range as is quick to compare.

        Neither the account nor the events change.
        """
        high = min([high, *self._account.boundaries(low, high)[_MOST_CHUNKS - 1 :]])
        listed = self._ahead
        if listed is None or not listed.covers(low):
            listed = self._marks(low, high, MOST_ROWS)
        found, high = listed.part(low, high, MOST_ROWS)
        before = self._account.within(low, high)
        present = Counter({mark: rows for mark, rows, _ in found})
        known = present & before.counted()
        if self._layout.is_by_key and not (self._layout.dates_marks or self._layout.recurrence):
            known = reused_keys.without_reused(known, present, before)
        known += self._adopted(found, known, before)
        return Difference(high, known, present - known, before)

    def _marks(self, low: Mark, high: Mark, most: int) -> MarkList:
        return self._table.wanted_marks(low, high, most, self._note, self._safe_note)

    def _take_all(self, low: Mark, high: Mark) -> bool:
        """Makes events of all rows in a range of which the account has no marks, without comparing.

        Returns False, having counted nothing, if the account may have some or the fetch fails.
        """
        if self._account.boundaries(low, high) or self._account.within(low, high) != Chunk():
            return False
        try:
            marks, columns = self._table.rows(low, high, self.characters).in_order()
        except BadValue:
            return False
        except BatchTooLarge as error:
            self._shrink(error)
            return False
        if marks:
            self.events += self._layout.events(columns)
            self._account.replace(low, high, Chunk(marks), self.today)
        return True

    def _apply(self, low: Mark, difference: Difference) -> Mark:
        """Counts as many of a difference's new rows as fit the batch, and updates the account.

        Returns the mark up to which no row is left to count.
        """
        high, known, new, before = difference
        wanted, left = Counter[Mark](), self.size
        for mark in sorted(new):
            if not left:
                break
            wanted[mark] = min(new[mark], left)
            left -= wanted[mark]
        present = known + self._count(wanted)
        after = Chunk(sorted(present.elements()), self._absent(before, present, new))
        self.deleted += max(len(before.present) - len(after.present), 0)
        if after != before or self._account.has_expired(low, high, self.today):
            self._account.replace(low, high, after, self.today)
        waiting = [mark for mark in new if new[mark] > wanted[mark]]
        # A mark that `where` has turned out to reject has more rows to no purpose.
        return min((m for m in waiting if m in present or m not in wanted), default=high)

    def _absent(
        self, before: Chunk, present: Counter[Mark], new: Counter[Mark]
    ) -> dict[Mark, Absence]:
        """The marks to keep of the rows that have gone, in case those come back."""
        # A row that has happened again has not gone, and its count may one day begin anew.
        recurred = set(map(ordinal_of, new)) if self._layout.recurrence else set()
        absent, expires = {}, self.today + _KEPT_ABSENT
        for mark, rows in (before.counted() - present).items():
            if self._layout.keeps_absent(mark) and ordinal_of(mark) not in recurred:
                was = before.absent.get(mark)
                absent[mark] = was if was and was.rows == rows else Absence(expires, rows)
        return absent

    def _count(self, wanted: Counter[Mark]) -> Counter[Mark]:
        """Makes events of the wanted number of rows of each mark.

        Returns the part of `wanted` whose marks were found in the table.
        """
        fetched = defaultdict[Mark, list[Event]](list)
        for mark, event in self._fetch(list(wanted)) if wanted else ():
            fetched[mark].append(event)
        for mark, events in fetched.items():
            # Rows may share a mark by chance. Which is new cannot be told, so none is left out.
            self.events += islice(cycle(events), max(wanted[mark], len(events)))
        return Counter({mark: wanted[mark] for mark in fetched})

    def _fetch(self, marks: Sequence[Mark]) -> list[tuple[Mark, Event]]:
        """The events of the rows with these marks, each with its mark.

        A row that cannot be read gets an event which says so.
        """
        try:
            rows = self._table.rows_of(marks, self.characters if marks[1:] else math.inf)
        except BadValue as error:
            if len(marks) > 1:
                return [each for part in halves(marks) for each in self._fetch(part)]
            key = ordinal_of(marks[0]) if self._layout.is_by_key else None
            return [(marks[0], unreadable(error.unquoted, key))]
        return list(zip(rows.marks, self._layout.events(rows.columns), strict=True))

    def _adopted(self, found: Rows, known: Counter[Mark], before: Chunk) -> Counter[Mark]:
        """How many rows of each found mark the adoption takes into the account without an event.

        They are taken off the adoption's `counts`, if it has any.
        """
        adopted = Counter[Mark]()
        if not (adoption := self.adoption):
            return adopted
        left = Counter(adoption.counts or {})
        had_marks = {ordinal_of(mark) for mark in (*before.present, *before.absent)}
        for mark, rows, noted in sorted(found, key=lambda each: each[0] not in known):
            new = rows - known[mark]
            ordinal = self._parse_old_mark(noted) if self._parse_old_mark else ordinal_of(mark)
            if adoption.covers(ordinal):
                is_unread = adoption.only_known and ordinal not in had_marks
                adopted[mark] = 0 if is_unread or (adoption.unless and noted) else new
            else:
                adopted[mark] = min(new, max(left[ordinal] - known[mark], 0))
                left[ordinal] -= known[mark] + adopted[mark]
        if adoption.counts:
            self.adoption = replace(adoption, counts=dict(+left))
        return adopted

    def _shrink(self, error: BatchTooLarge) -> None:
        """Lowers the number of rows in a batch, after one has turned out too large."""
        self.size = max(min(error.fitting, self.size // 2), 1)
