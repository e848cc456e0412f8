"""The statements that ask a table about ranges of marks. Each is a transaction of its own."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain
from typing import Any, NamedTuple

from alertd.databases.errors import BadValue
from alertd.databases.session import Rows, Session
from alertd.tables import batch_size
from alertd.tables.layout import Layout
from alertd.tables.mark_list import MarkList
from alertd.tables.marks import (
    END,
    MODULUS,
    ORDINALS_START,
    Digest,
    Mark,
    checksum_of,
    mark_of,
    marks_of,
    ordinal_of,
)
from alertd.tables.statement_size import StatementSize

MOST_ROWS = 10_000  # in a comparison, and in a batch whose reading holds writers up
_ALL = f"LIMIT {2**62}"  # which keeps a database from working a subquery's values out twice


class MarkedRows(NamedTuple):
    """Some rows, by column, since that is far quicker to work on."""

    marks: list[Mark]
    columns: Sequence[Sequence[Any]]  # of `Layout.values`

    def only(self, marks: Sequence[Mark], telling: int) -> "MarkedRows":
        """Those of them, in order. Of rows that agree in the last `telling` columns, one."""
        asked, rows = set(marks), zip(self.marks, *self.columns[-telling:], strict=True)
        places = {row: number for number, row in enumerate(rows) if row[0] in asked}
        return MarkedRows(self.marks, self.columns[:-telling])._at(list(places.values())).in_order()

    def in_order(self) -> "MarkedRows":
        if self.marks == sorted(self.marks):
            return self
        return self._at(sorted(range(len(self.marks)), key=self.marks.__getitem__))

    def _at(self, places: Sequence[int]) -> "MarkedRows":
        marks, *columns = ([each[n] for n in places] for each in (self.marks, *self.columns))
        return MarkedRows(marks, columns)


class Statements:
    """A range lies either among the strays, or among the rows that have an ordinal."""

    def __init__(self, session: Session, layout: Layout) -> None:
        self.spent = 0.0  # seconds, in all statements
        self.fetched = 0  # characters of rows
        self.session = session
        self.layout = layout
        self._axis = layout.axis
        self._table = layout.table.name
        self._where = layout.where or "1 = 1"
        self._checksum = layout.checksum(session)

    def top(self) -> Mark:
        """The end of the table's marks."""
        ordinal, anywhere = self._axis.ordinal, self._axis.within(self.session, None, None)
        if not self.layout.followed_by:
            return ORDINALS_START
        last = f"SELECT max({ordinal}) FROM {self._table} WHERE {anywhere}"
        if self.layout.is_indexed:
            return self.step(END, -1) or ORDINALS_START
        found = [top for (top,) in self._scan(last) if top is not None]
        return mark_of(max(found) + 1) if found else ORDINALS_START

    def step(self, start: Mark, rows: int) -> Mark | None:
        """The end of the ordinal of the row so many ahead or back. None if the index has none."""
        if not self.layout.is_indexed or start < ORDINALS_START:
            return None
        low, high, order = (start, END, "") if rows > 0 else (ORDINALS_START, start, "DESC")
        ordinal, edge = self._axis.ordinal, ordinal_of(start)
        beyond = (
            "IS NOT NULL"
            if start in (ORDINALS_START, END)
            else f"{'>=' if rows > 0 else '<'} {edge}"
        )
        found = self._rows(f"""
            SELECT {ordinal} AS alertd_address FROM {self._table}
            WHERE {self._indexed(low, high)} AND {ordinal} {beyond}
            ORDER BY {self._axis.sql} {order} LIMIT 1 OFFSET {abs(rows) - 1}
        """)
        return mark_of(found[0][0] + 1) if found else None

    def digest(self, low: Mark, high: Mark) -> Digest:
        ordinals = f"sum(abs(alertd_address % {MODULUS}))" if low >= ORDINALS_START else "0"
        select = f"count(*), coalesce(sum(alertd_checksum) + {ordinals}, 0)"
        parts = self._select(select, low, high, self._where)
        return Digest.sum((rows, int(total)) for rows, total in parts)

    def marks(self, low: Mark, high: Mark, most: int, note: str, *, filtered: bool) -> MarkList:
        """The first so many, each with the number of its rows and their value of `note`."""
        found = MarkList(low, high, most)
        for sql in self._selects(
            "alertd_address, alertd_checksum, count(*), min(alertd_0)",
            *(low, high, self._where if filtered else "1 = 1", [note]),
            tail=f"GROUP BY 1, 2 ORDER BY 1, 2 LIMIT {most}",
        ):
            if most <= MOST_ROWS:
                found.add(self._rows(sql))
                continue
            with self._transaction(), closing(self.session.pages(sql)) as pages:
                found.add(chain.from_iterable(pages))
        return found

    def wanted_marks(
        self, low: Mark, high: Mark, most: int, note: str = "0", safe_note: str = "0"
    ) -> MarkList:
        """The marks of the rows that meet `where`, or of all rows if that fails on one of them."""
        try:
            return self.marks(low, high, most, note, filtered=True)
        except BadValue:  # it is then applied only to the rows that are fetched
            return self.marks(low, high, most, safe_note, filtered=False)

    def rows(self, low: Mark, high: Mark, characters: float) -> MarkedRows:
        return self._marked(low, high, self._where, (), characters)

    def rows_of(self, marks: Sequence[Mark], characters: float) -> MarkedRows:
        """The rows of the rising marks. Of those that agree in all that identifies them, one."""
        ordinals = ",".join({str(ordinal_of(mark)) for mark in marks})
        asked = f"{self._checksum} IN ({','.join({str(checksum_of(mark)) for mark in marks})})"
        asked += f" AND {self._axis.ordinal} IN ({ordinals})" * (marks[0] >= ORDINALS_START)
        # CASE, so that `where` cannot fail on a row that is not asked for.
        where = f"CASE WHEN {asked} THEN CASE WHEN {self._where} THEN 1 END END = 1"
        inputs = map(self.session.checksum_input, self.layout.identity)
        identity = [
            self.session.joined(checksum_input, self.session.literal(""))
            for checksum_input in inputs
        ]
        found = self._marked(marks[0], marks[-1] + 1, where, identity, characters)
        return found.only(marks, len(identity))  # a scan brings twins from each of its windows

    def count(self, low: Mark, most: int) -> int:
        some = f"SELECT 1 FROM {self._table} WHERE {self._indexed(low, END)}"
        some += f" AND {self._axis.ordinal} >= {max(ordinal_of(low), 1 - 2**63)} LIMIT {most}"
        return int(self._rows(f"SELECT count(*) FROM ({some}) unread")[0][0])

    def is_empty(self) -> bool:
        return not self._rows(f"SELECT 1 FROM {self._table} LIMIT 1")

    def count_wanted(self, most: int) -> int:
        """How many rows meet `where`, up to so many."""
        some = f"SELECT 1 FROM {self._table} WHERE {self._where} LIMIT {most}"
        return int(self._rows(f"SELECT count(*) FROM ({some}) wanted")[0][0])

    def _marked(
        self, low: Mark, high: Mark, where: str, identity: Sequence[str], characters: float
    ) -> MarkedRows:
        """With an `identity`, its values come last, and twins are left out."""
        values = [*self.layout.values(self.session), *identity]
        names = ", ".join(f"alertd_{number}" for number in range(len(values)))
        same = ", ".join([self._ordinal(low), self._checksum, *identity])
        twin = [f"row_number() OVER (PARTITION BY {same})"] * bool(identity)
        found = self._select(
            f"alertd_address, alertd_checksum, {names}",
            *(low, high, where, values + twin),
            tail=f"AND alertd_{len(values)} = 1" * bool(twin),
            characters=characters,
        )
        ordinals, checksums, *columns = zip(*found, strict=True) if found else ((), ())
        return MarkedRows(marks_of(ordinals, checksums), columns)

    def _select(
        self,
        select: str,
        low: Mark,
        high: Mark,
        where: str,
        values: Sequence[str] = (),
        *,
        tail: str = "",
        characters: float | None = None,
    ) -> Rows:
        rows: Rows = []
        for sql in self._selects(select, low, high, where, values, tail=tail):
            rows += self._rows(sql, characters)
            if characters and len(rows) * batch_size.PER_ROW > characters:
                raise batch_size.BatchTooLarge(len(rows) // 2)
        return rows

    def _selects(
        self, select: str, low: Mark, high: Mark, where: str, values: Sequence[str], *, tail: str
    ) -> Iterator[str]:
        """SQL over the rows of a range: one statement, or one for each window of a scan."""
        more = "".join(f", {sql} AS alertd_{number}" for number, sql in enumerate(values))
        inner = f"""SELECT {self._ordinal(low)} AS alertd_address,
            {self._checksum} AS alertd_checksum{more}
            FROM {self._table} WHERE ({self._indexed(low, high)}) AND {where}"""
        is_scan = (
            self._axis.no_ordinal_needs_scan if low < ORDINALS_START else not self.layout.is_indexed
        )
        for window in self._windows() if is_scan else [""]:
            sql = f"SELECT {select} FROM ({inner}{window} {_ALL}) marked"
            yield f"{sql} WHERE {_exactly(low, high)} {tail}"

    def _ordinal(self, low: Mark) -> str:
        has_any = low >= ORDINALS_START and self.layout.followed_by
        return self._axis.ordinal if has_any else self.session.integer("NULL")

    def _indexed(self, low: Mark, high: Mark) -> str:
        if low < ORDINALS_START:
            return self._axis.no_ordinal
        first = None if low == ORDINALS_START else ordinal_of(low)
        return self._axis.within(
            self.session, first, None if high >= END else ordinal_of(high - 1) + 1
        )

    def _scan(self, sql: str) -> Rows:
        return [row for window in self._windows() for row in self._rows(sql + window)]

    def _windows(self) -> Iterator[str]:
        """Conditions that cut a scan into short statements, where a long one holds writers up."""
        if not (row_id := self.layout.table.row_id):
            yield ""
            return
        after, size = "", StatementSize(2)  # they may be huge
        ids = f"SELECT {row_id} FROM {self._table} WHERE 1 = 1"
        while end := self._rows(f"{ids}{after} ORDER BY 1 LIMIT 1 OFFSET {size.rows}"):
            before = self.spent
            yield f"{after} AND {row_id} <= {end[0][0]}"
            after = f" AND {row_id} > {end[0][0]}"
            size.note(size.rows, self.spent - before)
        yield after

    def _rows(self, sql: str, characters: float | None = None) -> Rows:
        with self._transaction():
            if not characters:
                return self.session.rows(sql)
            holds_writers = bool(self.layout.table.row_id)
            rows, used = batch_size.fetch(
                self.session, sql, characters, holds_writers=holds_writers
            )
            self.fetched += used
            return rows

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        began = time.monotonic()
        try:
            with self.session.reading():
                yield
        finally:
            self.spent += time.monotonic() - began


def _exactly(low: Mark, high: Mark) -> str:
    """SQL for the marks of a range, among rows that an index has narrowed down."""
    tests = ["alertd_address IS NOT NULL"] if low >= ORDINALS_START else ["1 = 1"]
    for mark, sign in ((low, ">="), (high, "<")):
        ordinal, checksum = ordinal_of(mark), checksum_of(mark)
        if mark < ORDINALS_START:
            tests.append(f"alertd_checksum {sign} {checksum}")
        elif checksum:
            inside = f"alertd_address = {ordinal} AND alertd_checksum {sign} {checksum}"
            tests.append(f"(alertd_address {sign[0]} {ordinal} OR {inside})")
        elif ORDINALS_START < mark < END:
            tests.append(f"alertd_address {sign} {ordinal}")
    return " AND ".join(tests)
