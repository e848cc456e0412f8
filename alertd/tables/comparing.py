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
    high: Mark  # how far the comparison has come
    known: Counter[Mark]  # the rows that need no counting
    new: Counter[Mark]
    before: Chunk


class Comparer:
    def __init__(
        self, table: Statements, account: Account, adoption: Adoption | None, now: float
    ) -> None:
        self.events: list[Event] = []
        self.deleted = 0  # rows that have been found gone
        self.adoption = adoption
        self.size, self.characters = MOST_ROWS, math.inf  # of a batch, in rows and in characters
        self.today = int(now // 86400)
        self._table = table
        self._layout = table.layout
        self._account = account
        self._ahead: MarkList | None = None
        self._noted = "0"  # SQL for what the adoption needs to know of a row
        self._parse_old_mark: Callable[[object], Mark] | None = None  # after format 4
        if adoption and adoption.unless:
            self._noted = f"CASE WHEN {adoption.unless} THEN 1 ELSE 0 END"
        elif adoption and adoption.by_old_marks:
            old_mark_sql = lazy.load("alertd.upgrade.watches:old_mark_sql")
            self._parse_old_mark = lazy.load("alertd.upgrade.watches:parse_old_mark")
            with table.session.reading():
                self._noted = old_mark_sql(table.session, table.layout)

    @property
    def _noted_safely(self) -> str:
        return "0" if self.adoption and self.adoption.unless else self._noted

    def read_ahead(self, low: Mark, high: Mark, most: int) -> None:
        """Fetches the marks for many comparisons at once, where each would read the whole table."""
        if not self.has_read_ahead(low):
            self._ahead = self._marks(low, high, most)

    def has_read_ahead(self, low: Mark) -> bool:
        return self._ahead is not None and self._ahead.covers(low)

    def reconcile(self, low: Mark, high: Mark, *, is_ahead: bool = False) -> Mark:
        """Returns how far it has come. `is_ahead` says that most rows there will be new."""
        is_whole = not checksum_of(low)  # or it has an ordinal with more rows than fit a batch
        if is_ahead and is_whole and not self.adoption and self._take_all(low, high):
            return high
        difference = self.compare(low, high)
        while True:
            try:
                return self._settle(low, difference)
            except BatchTooLarge as error:
                self._shrink(error)

    def compare(self, low: Mark, high: Mark) -> Difference:
        """As much of the range as is quick to do. It changes nothing."""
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
        return self._table.wanted_marks(low, high, most, self._noted, self._noted_safely)

    def _take_all(self, low: Mark, high: Mark) -> bool:
        """The short way, for a range of which the account knows nothing."""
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

    def _settle(self, low: Mark, difference: Difference) -> Mark:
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
        """Makes events of so many rows of each mark. Returns those of them that it has found."""
        fetched = defaultdict[Mark, list[Event]](list)
        for mark, event in self._fetch(list(wanted)) if wanted else ():
            fetched[mark].append(event)
        for mark, events in fetched.items():
            # Rows may share a mark by chance. Which is new cannot be told, so none is left out.
            self.events += islice(cycle(events), max(wanted[mark], len(events)))
        return Counter({mark: wanted[mark] for mark in fetched})

    def _fetch(self, marks: Sequence[Mark]) -> list[tuple[Mark, Event]]:
        try:
            rows = self._table.rows_of(marks, self.characters if marks[1:] else math.inf)
        except BadValue as error:
            key = ordinal_of(marks[0]) if self._layout.is_by_key else None
            alone = [] if marks[1:] else [(marks[0], unreadable(error.unquoted, key))]
            return alone or [each for part in halves(marks) for each in self._fetch(part)]
        return list(zip(rows.marks, self._layout.events(rows.columns), strict=True))

    def _adopted(self, found: Rows, known: Counter[Mark], before: Chunk) -> Counter[Mark]:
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
        self.size = max(min(error.fitting, self.size // 2), 1)
