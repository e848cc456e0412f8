"""One run over one table, a transaction at a time."""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial

from alertd.cleaner.archive import Archive
from alertd.cleaner.plan import UNDATED, Plan
from alertd.databases.eraser import Eraser, Partition
from alertd.databases.errors import BadValue, Depended, Held, TooSlow
from alertd.databases.session import STATEMENT_TIMEOUT, Session
from alertd.databases.walks import Walk

_TARGET = 0.1  # seconds for one transaction
_TIMEOUT = 0.2  # a slice that turns out denser than the last is given up, and made smaller
_FEWEST, _FIRST, _MOST = 1, 500, 150_000  # rows
_DROP_TRIES = 20
_MOST_UNDATED = 100_000  # that are counted through an index
_MOST_PASSES = 10

Task = Callable[[Session], None]


class Pace:
    """How many rows fit a transaction."""

    def __init__(self) -> None:
        self.rows = _FIRST

    @property
    def timeout(self) -> float:
        return _TIMEOUT if self.rows > _FEWEST else STATEMENT_TIMEOUT

    def took(self, seconds: float) -> None:
        factor = min(_TARGET / max(seconds, 1e-6), 4 if seconds < _TARGET / 10 else 2)
        self.rows = max(min(round(self.rows * factor), _MOST), _FEWEST)

    def timed_out(self, error: TooSlow) -> None:
        if self.rows == _FEWEST:
            raise error
        self.rows = max(self.rows // 4, _FEWEST)


class Sweep:
    """Each task leaves everything as it was if it fails, so it can be done again."""

    def __init__(self, plan: Plan, archive: Archive | None) -> None:
        self.plan = plan
        self.deleted = 0
        self.dropped: list[str] = []
        self.kept = Counter[str]()  # by reason
        self.progress = plan.walk.progress
        self._archive = archive
        self._pace = Pace()
        self._passes, self._deleted_before = 1, 0
        self._tasks: deque[Task] = deque(self._pass())
        if not archive:  # otherwise a partition goes only once its rows have
            self._tasks.extendleft(partial(self._drop, p, False, 1) for p in plan.partitions[::-1])
        self._tasks += (partial(self._drop, each, True, 1) for each in plan.partitions)

    @property
    def is_done(self) -> bool:
        return not self._tasks

    def advance(self, session: Session) -> None:
        task = self._tasks.popleft()
        try:
            task(session)
        except BaseException:
            self._tasks.appendleft(task)
            raise
        if self._archive:
            self._archive.settle(for_good=self.is_done)

    def _next(self, *tasks: Task) -> None:
        self._tasks.extendleft(reversed(tasks))

    def _pass(self) -> list[Task]:
        return [partial(self._slice, self.plan.walk), self._finish_pass]

    def _slice(self, walk: Walk, session: Session) -> None:
        eraser, began = session.eraser(), time.monotonic()
        try:
            with self._writing(eraser, self._pace.timeout):
                rows, rest = walk.slice(session, self._pace.rows)
                deleted = self._delete(eraser, rows)
                kept = self._count(session, rows)
        except TooSlow as error:
            self._pace.timed_out(error)
            self._next(partial(self._slice, walk))
        except (Held, BadValue):
            self._next(partial(self._pick, walk))
        else:
            self._pace.took(time.monotonic() - began)
            self.deleted += deleted
            self.kept += kept
            self._go_on(rest)

    def _go_on(self, rest: Walk | None) -> None:
        if rest:
            self.progress = rest.progress
            self._next(partial(self._slice, rest))

    def _pick(self, walk: Walk, session: Session) -> None:
        """Some row of the slice cannot go, so the others go by name."""
        eraser = session.eraser()
        with session.reading():
            rows, rest = walk.slice(session, min(self._pace.rows, 5_000))
            free = f"{rows} AND {self.plan.doomed} AND {eraser.unlocked()}"
            ids = eraser.row_ids(self.plan.table, free)
        self._go_on(rest)
        self._next(partial(self._halve, ids), partial(self._recount, rows))

    def _halve(self, ids: list[str], session: Session) -> None:
        eraser = session.eraser()
        if not ids:
            return
        try:
            with self._writing(eraser, _TIMEOUT if ids[1:] else STATEMENT_TIMEOUT):
                deleted = self._delete(eraser, eraser.among(self.plan.table, ids))
            self.deleted += deleted
        except (Held, BadValue, TooSlow):
            if half := len(ids) // 2:
                self._next(partial(self._halve, ids[:half]), partial(self._halve, ids[half:]))

    def _recount(self, rows: str, session: Session) -> None:
        with session.reading():
            kept = self._count(session, rows)
        self.kept += kept

    def _finish_pass(self, session: Session) -> None:
        plan = self.plan
        # A row that only other expired rows referred to is free now.
        has_chains = any(reference.is_own for reference in plan.dependents.references)
        if has_chains and self.deleted > self._deleted_before and self._passes < _MOST_PASSES:
            self._passes, self._deleted_before = self._passes + 1, self.deleted
            self.kept.clear()
            self._next(*self._pass())
        elif not plan.walk.scans:
            some = f"SELECT 1 FROM {plan.table.name} WHERE {plan.where}"
            some += f" AND ({plan.expiry.undated_in_index}) LIMIT {_MOST_UNDATED}"
            with session.reading():
                [(undated,)] = session.rows(f"SELECT count(*) FROM ({some}) undated")
            self.kept += Counter({UNDATED: undated})

    def _drop(self, partition: Partition, if_empty: bool, tries: int, session: Session) -> None:
        stays = [f"({guard.free}) IS NOT TRUE" for guard in self.plan.guards]
        stays += [partition.doubtful] if partition.doubtful else []
        try:
            if session.eraser().drop(
                partition, "1 = 1" if if_empty else " OR ".join(stays) or "1 = 0"
            ):
                self.dropped.append(partition.name)
        except Held:
            if tries < _DROP_TRIES:
                self._next(partial(self._drop, partition, if_empty, tries + 1))
        except (TooSlow, Depended):
            pass  # its rows go one by one instead

    @contextmanager
    def _writing(self, eraser: Eraser, timeout: float) -> Iterator[None]:
        try:
            with eraser.writing(self.plan.table, timeout):
                yield
        except (Held, BadValue, TooSlow):  # after these, nothing has been committed
            if self._archive:
                self._archive.retract()
            raise

    def _delete(self, eraser: Eraser, rows: str) -> int:
        condition = f"{rows} AND {self.plan.doomed}"
        if not self._archive:
            return eraser.delete(self.plan.table, condition)
        with closing(eraser.delete_as_json(self.plan.table, condition)) as lines:
            return self._archive.store(lines)

    def _count(self, session: Session, rows: str) -> Counter[str]:
        whys, fate = self.plan.fates
        counts = session.rows(
            f"SELECT {fate}, count(*) FROM {self.plan.table.name}"
            f" WHERE {rows} AND {self.plan.concerned} GROUP BY 1"
        )
        kept = Counter[str]()
        for number, count in counts:
            kept[whys[number]] += count
        return kept
