"""The dry run: counting what a run would delete and keep, by reading the table in short slices."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime

from alertd.cleaner.databases import deleter_for
from alertd.cleaner.databases.walks import Walk
from alertd.cleaner.plan import HELD, Plan
from alertd.cleaner.run import MOST_BY_ID, reason_from_error
from alertd.cleaner.slice_size import SliceSize
from alertd.databases.errors import BadValue, TooSlow
from alertd.databases.halving import sift
from alertd.databases.session import Rows, Session

EXPIRED = "expired"
YOUNG = "younger than the cut-off"
LEFT_OUT = "`where` leaves them out"


@dataclass
class Group:
    """The number of rows that go or stay for one reason, and their oldest and newest time."""

    rows: int = 0
    oldest: datetime | None = None
    newest: datetime | None = None


class DryRun:
    """A count of the rows that a run would delete and keep in one table. It deletes nothing."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.groups = {EXPIRED: Group()}  # by the reason for which their rows go or stay
        self.is_done = False
        self.progress: float | None = None
        self._walk: Walk | None = None
        self._size = SliceSize()

    def advance(self, session: Session) -> None:
        """Counts the table's next slice into `groups`, and sets `is_done` after the last.

        A slice that times out is tried again, smaller, by the next call.
        """
        plan, began = self.plan, time.monotonic()
        try:
            with session.reading():
                walk = self._walk or deleter_for(session).walk(plan.table, plan.expiry.time, ())
                rows, rest = walk.slice(session, self._size.rows)
                try:
                    found = self._count(session, rows)
                except BadValue:
                    rows, rest = walk.slice(session, min(self._size.rows, MOST_BY_ID))
                    found = self._count_by_id(session, rows)
        except TooSlow as error:
            self._size.timed_out(error)
            return
        self._size.took(time.monotonic() - began)
        for why, count, *extremes in found:
            group = self.groups.setdefault(why, Group())
            group.rows += count
            candidates = (group.oldest, group.newest, *map(self._to_datetime, extremes))
            times = [each for each in candidates if each]
            group.oldest, group.newest = min(times, default=None), max(times, default=None)
        self._walk, self.is_done = rest, rest is None
        self.progress = rest.progress if rest else 1

    def _count(self, session: Session, rows: str) -> Rows:
        """Counts the rows that the SQL `rows` selects, by the reason for which they go or stay.

        Each result has the reason, the count, and the oldest and newest Unix time.
        """
        plan = self.plan
        reasons, reason_number = plan.reasons_to_stay
        reasons = [EXPIRED if why == HELD else why for why in reasons] + [YOUNG, LEFT_OUT]
        unix_time = f"CASE WHEN {plan.expiry.undated} THEN NULL ELSE {plan.expiry.seconds} END"
        with session.attempt():
            found = session.rows(f"""
                SELECT CASE WHEN {plan.expired_or_undated} THEN {reason_number}
                    WHEN {plan.where} THEN {len(reasons) - 2} ELSE {len(reasons) - 1} END,
                    count(*), min({unix_time}), max({unix_time})
                FROM {plan.table.name} WHERE {rows} GROUP BY 1
            """)
        return [(reasons[number], *rest) for number, *rest in found]

    def _count_by_id(self, session: Session, rows: str) -> Rows:
        """Counts a slice on which the query has failed, by halving the list of its rows' ids.

        A row that makes the query fail is counted with the database's error as its reason.
        """
        deleter, table = deleter_for(session), self.plan.table
        return sift(
            session,
            deleter.row_ids(table, rows),
            lambda ids: self._count(session, deleter.among(table, ids)),
            lambda _, error: [(reason_from_error(error), 1)],
        )

    def _to_datetime(self, seconds: float | None) -> datetime | None:
        """A row's Unix time as a datetime to show, or None if it is missing or out of range.

        It has a zone only if the column's times do.
        """
        if seconds is None or not 0 < seconds < 2e11:  # 'infinity'
            return None
        moment = datetime.fromtimestamp(float(seconds), UTC)
        has_zone = self.plan.expiry.form in ("zoned", "number")
        return moment if has_zone else moment.replace(tzinfo=None)
