"""One run over one table, a transaction at a time."""

import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from alertd.cleaner.archive import Archive
from alertd.cleaner.databases import deleter_for
from alertd.cleaner.databases.deleter import Partition
from alertd.cleaner.databases.walks import Walk, WholeTable
from alertd.cleaner.plan import HELD, UNDATED, Plan
from alertd.cleaner.slice_size import SliceSize
from alertd.databases.errors import BadValue, DatabaseError, HasDependents, Held, Locked, TooSlow
from alertd.databases.halving import halves
from alertd.databases.session import STATEMENT_TIMEOUT, Session

MOST_BY_NAME = 5_000  # rows of a slice that is taken apart

_MOST_UNDATED = 100_000  # that are counted through an index
_MOST_PASSES = 10
_MOST_REFUSALS = 200  # of rows one after another; then the fault is not in the rows
_LOCK_TIMEOUT = 5.0  # seconds

Task = Callable[[Session], None]


class Run:
    """Each task leaves everything as it was if it fails, so it can be done again."""

    def __init__(self, plan: Plan, archive: Archive | None) -> None:
        self.plan = plan
        self.deleted = 0
        self.dropped: list[str] = []
        self.undropped: dict[str, str] = {}  # and why
        self.kept = Counter[str]()  # by reason
        self.progress = plan.walk.progress
        self._archive = archive
        self._size = SliceSize(warily=plan.strains_replicas)
        self._passes, self._deleted_before = 1, 0
        self._refusals = 0
        self._last_success = time.monotonic()
        self._tasks: deque[Task] = deque()
        if not archive:  # otherwise a partition goes only once its rows have
            self._tasks += (partial(self._drop, each, False) for each in plan.partitions)
        self._tasks += self._pass()
        self._tasks += (partial(self._drop, each, True) for each in plan.partitions)

    @property
    def is_done(self) -> bool:
        return not self._tasks

    def advance(self, session: Session) -> None:
        task = self._tasks.popleft()
        try:
            task(session)
            self._last_success = time.monotonic()
        except BaseException as error:
            self._tasks.appendleft(task)
            patient = time.monotonic() < self._last_success + _LOCK_TIMEOUT
            if not (isinstance(error, Locked) and patient):
                raise
            time.sleep(0.2)  # asking for a lock holds others up too
        if self._archive:
            self._archive.settle(for_good=self.is_done)

    def _next(self, *tasks: Task) -> None:
        self._tasks.extendleft(reversed(tasks))

    def _pass(self) -> list[Task]:
        is_whole = isinstance(self.plan.walk, WholeTable)
        return [
            self._delete_first if is_whole else partial(self._slice, self.plan.walk),
            self._finish_pass,
        ]

    def _delete_first(self, session: Session) -> None:
        """Deletes the first so many expired rows, which takes passing the young before them."""
        began, before, most = time.monotonic(), self.deleted, self._size.rows
        self._clear(session, "1 = 1", STATEMENT_TIMEOUT, most)
        self._next(*[self._delete_first] * (self.deleted - before == most))
        if self.plan.strains_replicas:
            self._next(partial(self._await_replicas, time.monotonic() - began))
        else:
            self._size.took(time.monotonic() - began)

    def _await_replicas(self, took: float, session: Session) -> None:
        """A batch is sized by the time that it takes them, and the next waits for that."""
        began = time.monotonic()
        has_caught_up = deleter_for(session).await_replicas(_LOCK_TIMEOUT)
        took += time.monotonic() - began
        if has_caught_up:
            self._size.took(took)
        else:
            self._next(partial(self._await_replicas, took))

    def _slice(self, walk: Walk, session: Session) -> None:
        began = time.monotonic()
        try:
            with session.reading():
                rows, rest = walk.slice(session, self._size.rows)
            self._clear(session, rows, self._size.timeout)
        except TooSlow as error:
            self._size.timed_out(error)
            self._next(partial(self._slice, walk))
        except (Held, BadValue):
            self._next(partial(self._delete_by_name, walk))
        else:
            self._size.took(time.monotonic() - began)
            self._go_on(rest)

    def _go_on(self, rest: Walk | None) -> None:
        if rest:
            self.progress = rest.progress
            self._next(partial(self._slice, rest))

    def _delete_by_name(self, walk: Walk, session: Session) -> None:
        """Some row of the slice cannot go, so the others go by name."""
        deleter, table = deleter_for(session), self.plan.table
        with session.reading():
            rows, rest = walk.slice(session, min(self._size.rows, MOST_BY_NAME))
            try:
                with session.attempt():
                    ids = deleter.row_ids(table, f"{rows} AND {self.plan.concerned}")
                    busy = f"{rows} AND {self.plan.to_delete} AND NOT ({deleter.unlocked()})"
                    locked = set(deleter.row_ids(table, busy))
            except BadValue:
                ids, locked = deleter.row_ids(table, rows), set()
        self.kept += Counter({HELD: len(locked)})
        self._go_on(rest)
        if free := [each for each in ids if each not in locked]:
            self._next(partial(self._delete_named, free))

    def _delete_named(self, ids: Sequence[str], session: Session) -> None:
        rows, parts = deleter_for(session).among(self.plan.table, ids), halves(ids)
        try:
            self._clear(session, rows, self._size.timeout if parts else STATEMENT_TIMEOUT)
        except (Held, BadValue, TooSlow) as error:
            if parts:
                self._next(*(partial(self._delete_named, part) for part in parts))
                return
            self._refusals += not isinstance(error, Held)
            if self._refusals > _MOST_REFUSALS:
                raise DatabaseError(f"no row can be deleted: {error.unquoted}") from None
            self.kept[HELD if isinstance(error, Held) else refusal(error)] += 1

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
            with suppress(BadValue):
                with session.reading():
                    undated = session.one(f"SELECT count(*) FROM ({some}) undated")
                self.kept += Counter({UNDATED: undated})

    def _drop(self, partition: Partition, if_empty: bool, session: Session) -> None:
        stays = [f"({guard.free}) IS NOT TRUE" for guard in self.plan.guards]
        stays += [partition.doubtful] if partition.doubtful else []
        try:
            if deleter_for(session).drop(partition, "1 = 1" if if_empty else " OR ".join(stays)):
                self.dropped.append(partition.name)
                self.undropped.pop(partition.name, None)
        except (Held, TooSlow, HasDependents) as error:  # its rows go one by one instead
            self.undropped[partition.name] = error.cause

    def _clear(self, session: Session, rows: str, timeout: float, most: int | None = None) -> None:
        """Deletes those of some rows that are to go, in one transaction."""
        deleter, limit = deleter_for(session), f" LIMIT {most}" if most else ""
        plan, kept = self.plan.rechecked(session, rows, limit), Counter[str]()
        keep = self._archive.store if self._archive else None
        try:
            with deleter.writing(plan.table, timeout):
                deleted = deleter.delete(plan.table, f"{rows} AND {plan.to_delete}{limit}", keep)
                if deleted != most:  # or the rest is yet to be seen to
                    whys, fate = plan.reasons_to_stay
                    for number, count in session.rows(
                        f"SELECT {fate}, count(*) FROM {plan.table.name}"
                        f" WHERE {rows} AND {plan.concerned} GROUP BY 1"
                    ):
                        kept[whys[number]] += count
        except (Held, BadValue, TooSlow, Locked):  # after these, nothing has been committed
            if self._archive:
                self._archive.retract()
            raise
        self.deleted += deleted
        self.kept += kept
        self._refusals = 0


def refusal(error: DatabaseError) -> str:
    return f"the database says: {error.unquoted}"
