"""What a run would do, found by reading the whole table in short slices."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime

from alertd.cleaner.databases import deleter_for
from alertd.cleaner.databases.walks import Walk
from alertd.cleaner.plan import HELD, Plan
from alertd.cleaner.run import MOST_BY_NAME, refusal
from alertd.cleaner.slice_size import SliceSize
from alertd.databases.errors import BadValue, TooSlow
from alertd.databases.halving import sift
from alertd.databases.session import Rows, Session

EXPIRED = "expired"
YOUNG = "younger than the cut-off"
LEFT_OUT = "`where` leaves them out"


@dataclass
class Group:
    rows: int = 0
    oldest: datetime | None = None
    newest: datetime | None = None


class DryRun:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.groups = {EXPIRED: Group()}  # by fate
        self.is_done = False
        self.progress: float | None = None
        self._walk: Walk | None = None
        self._size = SliceSize()

    def advance(self, session: Session) -> None:
        plan, began = self.plan, time.monotonic()
        try:
            with session.reading():
                walk = self._walk or deleter_for(session).walk(plan.table, plan.expiry.time, ())
                rows, rest = walk.slice(session, self._size.rows)
                try:
                    found = self._count(session, rows)
                except BadValue:
                    rows, rest = walk.slice(session, min(self._size.rows, MOST_BY_NAME))
                    found = self._count_by_name(session, rows)
        except TooSlow as error:
            self._size.timed_out(error)
            return
        self._size.took(time.monotonic() - began)
        for why, count, *ends in found:
            group = self.groups.setdefault(why, Group())
            group.rows += count
            times = [t for t in (group.oldest, group.newest, *map(self._time, ends)) if t]
            group.oldest, group.newest = min(times, default=None), max(times, default=None)
        self._walk, self.is_done = rest, rest is None
        self.progress = rest.progress if rest else 1

    def _count(self, session: Session, rows: str) -> Rows:
        plan = self.plan
        whys, fate = plan.reasons_to_stay
        whys = [EXPIRED if why == HELD else why for why in whys] + [YOUNG, LEFT_OUT]
        known = f"CASE WHEN {plan.expiry.undated} THEN NULL ELSE {plan.expiry.seconds} END"
        with session.attempt():
            found = session.rows(f"""
                SELECT CASE WHEN {plan.concerned} THEN {fate}
                    WHEN {plan.where} THEN {len(whys) - 2} ELSE {len(whys) - 1} END,
                    count(*), min({known}), max({known})
                FROM {plan.table.name} WHERE {rows} GROUP BY 1
            """)
        return [(whys[number], *rest) for number, *rest in found]

    def _count_by_name(self, session: Session, rows: str) -> Rows:
        deleter, table = deleter_for(session), self.plan.table
        return sift(
            session,
            deleter.row_ids(table, rows),
            lambda ids: self._count(session, deleter.among(table, ids)),
            lambda _, error: [(refusal(error), 1)],
        )

    def _time(self, seconds: float | None) -> datetime | None:
        if seconds is None or not 0 < seconds < 2e11:  # 'infinity'
            return None
        moment = datetime.fromtimestamp(float(seconds), UTC)
        return (
            moment if self.plan.expiry.form in ("zoned", "number") else moment.replace(tzinfo=None)
        )
