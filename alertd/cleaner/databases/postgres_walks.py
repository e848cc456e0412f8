"""Walks through a PostgreSQL table that need no key: by page, and by an index on the time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from alertd.cleaner.databases.walks import Walk
from alertd.databases.session import Session
from alertd.databases.times import Range

_ROWS_A_PAGE = 50  # only sets the unit: slices are sized by how long they take


@dataclass(frozen=True)
class PageWalk:
    """A walk through a PostgreSQL table by its pages on disk, from `page` up to `end`.

    It takes the same pages of every partition at once, through the parent and under its rights.
    """

    page: int
    end: int
    within: str = ""  # SQL for the only rows of these pages that are wanted
    then: Walk | None = None  # the walk that goes on after the last page

    @property
    def scans(self) -> bool:
        return not self.within

    @property
    def progress(self) -> float | None:
        return self.page / max(self.end, 1) if self.scans else None

    def slice(self, session: Session, rows: int) -> tuple[str, Walk | None]:
        end = self.page + max(rows // _ROWS_A_PAGE, 1)
        pages = f"ctid >= '({self.page},0)' AND ctid < '({end},0)'"
        # IS TRUE keeps the planner from going through the index, and all of it each time.
        condition = f"{pages} AND ({self.within}) IS TRUE" if self.within else pages
        rest = replace(self, page=end) if end < self.end else self.then
        return condition, rest


@dataclass(frozen=True)
class TimeWalk:
    """A walk through some ranges of a PostgreSQL table's index on the time, oldest first."""

    table: str
    time: str
    ranges: Sequence[Range]
    passed: str | None = None  # the last time that is done, as a literal
    scans: bool = False
    progress: float | None = None

    def slice(self, session: Session, rows: int) -> tuple[str, Walk | None]:
        ahead = self.ranges[0].of(self.time)
        if self.passed:
            ahead += f" AND {self.time} > {self.passed}"
        first, last = (
            f"(SELECT {self.time} FROM {self.table} WHERE {ahead} ORDER BY 1 LIMIT 1 OFFSET {n})"
            for n in (0, rows)
        )
        [(end, all_equal, before)] = session.rows(f"""
            SELECT alertd_last::text, alertd_first = alertd_last, (
                SELECT max({self.time})::text FROM {self.table}
                WHERE {ahead} AND {self.time} < alertd_last
            ) FROM (SELECT {first} AS alertd_first, {last} AS alertd_last OFFSET 0) ends
        """)
        if end is None:
            rest = self.ranges[1:]
            if not rest:
                return ahead, None
            return ahead, replace(self, ranges=rest, passed=None)
        if not all_equal:
            passed = session.literal(before)
            return f"{ahead} AND {self.time} <= {passed}", replace(self, passed=passed)
        # More rows have this very time than a slice holds, as with dates: go by their pages.
        same = f"{self.time} = {session.literal(end)}"
        [(low, high)] = session.rows(
            f"SELECT (min(ctid)::text::point)[0], (max(ctid)::text::point)[0]"
            f" FROM {self.table} WHERE {same}"
        )
        then = replace(self, passed=session.literal(end))
        pages = PageWalk(page=int(low or 0), end=int(high or 0) + 1, within=same, then=then)
        return pages.slice(session, rows)
