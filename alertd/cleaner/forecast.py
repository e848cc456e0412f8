"""What a run would do, found by reading the whole table in short slices."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime

from alertd.cleaner.pace import Pace
from alertd.cleaner.plan import HELD, Plan
from alertd.cleaner.sweep import MOST_BY_NAME, refusal
from alertd.databases.errors import BadValue, TooSlow
from alertd.databases.session import Rows, Session
from alertd.databases.walks import Walk

GO = "expired"
YOUNG = "younger than the cut-off"
LEFT_OUT = "`where` leaves them out"


@dataclass
class Group:
    rows: int = 0
    oldest: datetime | None = None
    newest: datetime | None = None


class Forecast:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.groups = {GO: Group()}  # by fate
        self.is_done = False
        self.progress: float | None = None
        self._walk: Walk | None = None
        self._pace = Pace()

    def advance(self, session: Session) -> None:
        plan, began = self.plan, time.monotonic()
        try:
            with session.reading():
                walk = self._walk or session.eraser().walk(plan.table, plan.expiry.time, ())
                rows, rest = walk.slice(session, self._pace.rows)
                try:
                    found = self._count(session, rows)
                except BadValue:
                    rows, rest = walk.slice(session, min(self._pace.rows, MOST_BY_NAME))
                    found = self._sift(session, session.eraser().row_ids(plan.table, rows))
        except TooSlow as error:
            self._pace.timed_out(error)
            return
        self._pace.took(time.monotonic() - began)
        for why, count, *ends in found:
            group = self.groups.setdefault(why, Group())
            group.rows += count
            times = [t for t in (group.oldest, group.newest, *map(self._time, ends)) if t]
            group.oldest, group.newest = min(times, default=None), max(times, default=None)
        self._walk, self.is_done = rest, rest is None
        self.progress = rest.progress if rest else 1

    def _count(self, session: Session, rows: str) -> Rows:
        plan = self.plan
        whys, fate = plan.fates
        whys = [GO if why == HELD else why for why in whys] + [YOUNG, LEFT_OUT]
        known = f"CASE WHEN {plan.expiry.undated} THEN NULL ELSE {plan.expiry.seconds} END"
        with session.attempt():
            found = session.rows(f"""
                SELECT CASE WHEN {plan.concerned} THEN {fate}
                    WHEN {plan.where} THEN {len(whys) - 2} ELSE {len(whys) - 1} END,
                    count(*), min({known}), max({known})
                FROM {plan.table.name} WHERE {rows} GROUP BY 1
            """)
        return [(whys[number], *rest) for number, *rest in found]

    def _sift(self, session: Session, ids: list[str]) -> Rows:
        try:
            return self._count(session, session.eraser().among(self.plan.table, ids)) if ids else []
        except BadValue as error:
            if not (half := len(ids) // 2):
                return [(refusal(error), 1)]
            return self._sift(session, ids[:half]) + self._sift(session, ids[half:])

    def _time(self, seconds: float | None) -> datetime | None:
        if seconds is None or not 0 < seconds < 2e11:  # 'infinity'
            return None
        moment = datetime.fromtimestamp(float(seconds), UTC)
        return (
            moment if self.plan.expiry.form in ("zoned", "number") else moment.replace(tzinfo=None)
        )
