"""Telling which of some rows a watch has counted, in whatever order they are asked about."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence

from alertd.databases.session import Session
from alertd.tables.account import Account
from alertd.tables.layout import Layout
from alertd.tables.marks import END, ORDINALS_START, START, Mark, checksum_of, mark_of, ordinal_of

_MODULUS = 2**31 - 1
_CACHED = 2_500  # chunks, at 4 bytes a row


class CountedRows:
    def __init__(self, layout: Layout, open_account: Callable[[], Account]) -> None:
        self._layout = layout
        self._open_account = open_account
        self._account = Account()
        self._edges: list[Mark] = []
        self._cache: dict[int, array[int]] = {}  # the sorted fingerprints after each edge

    def among(self, session: Session, rows: str) -> str:
        """SQL that holds for those of the rows that it has counted, and those that it filters out.

        It names the counted ones, so it holds for none that comes or changes afterwards.
        """
        layout = self._layout
        ordinal = layout.axis.ordinal if layout.followed_by else session.integer("NULL")
        checksum, is_wanted = layout.checksum(session), f"({layout.where or '1 = 1'}) IS TRUE"
        with session.reading():
            found = session.rows(
                f"SELECT {ordinal}, {checksum}, {is_wanted} FROM {layout.table.name} WHERE {rows}"
            )
        counted = self._counted([mark_of(row[0], row[1]) for row in found if row[2]])
        fingerprint = f"({checksum} + coalesce(abs({ordinal} % {_MODULUS}), 0)) % {_MODULUS}"
        named = ",".join(map(str, {_fingerprint(mark) for mark in counted})) or "-1"
        return f"NOT ({is_wanted}) OR {fingerprint} IN ({named})"

    def _counted(self, marks: Sequence[Mark]) -> list[Mark]:
        if not self._edges:
            self._account = self._open_account()
            self._edges = [START, *self._account.boundaries(START, END), END]
        missing = {mark for mark in marks if not self._has(mark)}
        if missing:  # the mailer may have written those chunks anew
            self._account = self._open_account()
            for mark in missing:
                self._cache.pop(bisect_right(self._edges, mark), None)
        return [mark for mark in marks if mark not in missing or self._has(mark)]

    def _has(self, mark: Mark) -> bool:
        number = bisect_right(self._edges, mark)
        if (known := self._cache.get(number)) is None:
            if len(self._cache) == _CACHED:
                del self._cache[next(iter(self._cache))]
            chunk = self._account.within(*self._edges[number - 1 : number + 1])
            fingerprints = sorted(map(_fingerprint, [*chunk.present, *chunk.absent]))
            known = self._cache[number] = array("I", [*fingerprints, _MODULUS])
        wanted = _fingerprint(mark)
        return known[bisect_left(known, wanted)] == wanted


def _fingerprint(mark: Mark) -> int:
    ordinal = abs(ordinal_of(mark)) if mark >= ORDINALS_START else 0
    return (checksum_of(mark) + ordinal) % _MODULUS
