"""Telling which of some rows a watch has counted, in whatever order they are asked about."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence

from alertd.databases.session import Session
from alertd.tables.account import Account
from alertd.tables.layout import Layout
from alertd.tables.marks import END, ORDINALS_START, START, Mark, checksum_of, mark_of, ordinal_of

_MODULUS = 2**31 - 1
_CACHED = 2_500  # chunks whose fingerprints are kept, at 4 bytes a row


class CountedRows:
    """Tells the cleaner which rows of a table are in a watch's account."""

    def __init__(self, layout: Layout, open_account: Callable[[], Account]) -> None:
        self._layout = layout
        self._open_account = open_account
        self._account = Account()
        self._edges: list[Mark] = []  # where the account's chunks began when it was first opened
        self._cache: dict[int, array[int]] = {}  # the sorted fingerprints after each edge

    def among(self, session: Session, rows: str) -> str:
        """An SQL condition for those of some rows that the watch has counted or does not want.

        `rows` is the SQL condition for the rows in question. The result names the counted ones, so
        it holds for no wanted row that comes or changes afterwards.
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
        """The given marks that the account has, looked up afresh if they are not in the cache."""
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
        """Whether the account has a mark with the same fingerprint, in the chunk for this mark."""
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
    """A mark reduced to 31 bits, in a way that SQL can also work out for a row."""
    ordinal = abs(ordinal_of(mark)) if mark >= ORDINALS_START else 0
    return (checksum_of(mark) + ordinal) % _MODULUS
