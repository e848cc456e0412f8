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

MOST_BY_ID = 5_000  # rows of a slice whose rows have to be listed by id

_MOST_UNDATED = 100_000  # undated rows that are counted through an index
_MOST_PASSES = 10
_MOST_FAILED_ROWS = 200  # rows that fail one after another; with more, the fault is not in the rows
_LOCK_TIMEOUT = 5.0  # seconds

Task = Callable[[Session], None]


class Run:
    """One run over one table: a queue of short tasks that delete its expired rows.

    Each task leaves everything as it was if it fails, so it can be done again.
    """

    def __init__(self, plan: Plan, archive: Archive | None) -> None:
        self.plan = plan
        self.deleted = 0
        self.dropped: list[str] = []
        self.undropped: dict[str, str] = {}  # why each expired partition was not dropped
        self.kept = Counter[str]()  # rows, by the reason for which they stay
        self.progress = plan.walk.progress
        self._archive = archive
        self._size = SliceSize(start_smallest=plan.is_slow_on_replicas)
        self._passes, self._deleted_before = 1, 0
        self._failed_rows = 0
        self._last_success = time.monotonic()
        self._tasks: deque[Task] = deque()
        if not archive:  # otherwise a partition goes only once its rows have
            self._tasks += (partial(self._drop, each, if_empty=False) for each in plan.partitions)
        self._tasks += self._pass_tasks()
        self._tasks += (partial(self._drop, each, if_empty=True) for each in plan.partitions)

    @property
    def is_done(self) -> bool:
        return not self._tasks

    def advance(self, session: Session) -> None:
        """Does the next task, such as deleting one slice. A task that fails stays first in line.

        If the table is locked, the error is raised only once no task has succeeded for 5 s.
        """
        task = self._tasks.popleft()
        try:
            task(session)
            self._last_success = time.monotonic()
        except BaseException as error:
            self._tasks.appendleft(task)
            may_retry = time.monotonic() < self._last_success + _LOCK_TIMEOUT
            if not (isinstance(error, Locked) and may_retry):
                raise
            time.sleep(0.2)  # asking for a lock holds others up too
        if self._archive:
            self._archive.confirm(is_last=self.is_done)

    def _do_next(self, *tasks: Task) -> None:
        """Puts tasks at the front of the queue, in the order given."""
        self._tasks.extendleft(reversed(tasks))

    def _pass_tasks(self) -> list[Task]:
        """The tasks that begin and finish one pass over the table."""
        is_whole = isinstance(self.plan.walk, WholeTable)
        return [
            self._delete_first if is_whole else partial(self._delete_slice, self.plan.walk),
            self._finish_pass,
        ]

    def _delete_first(self, session: Session) -> None:
        """Deletes the first batch of expired rows from a table that cannot be walked in slices.

        Each batch has to pass the young rows before them. After a full batch, another is queued.
        """
        began, before, most = time.monotonic(), self.deleted, self._size.rows
        self._delete(session, "1 = 1", STATEMENT_TIMEOUT, most)
        if self.deleted - before == most:
            self._do_next(self._delete_first)
        if self.plan.is_slow_on_replicas:
            self._do_next(partial(self._await_replicas, time.monotonic() - began))
        else:
            self._size.took(time.monotonic() - began)

    def _await_replicas(self, took: float, session: Session) -> None:
        """Waits for the replicas to apply the last batch, which has taken `took` seconds so far.

        The next batch waits for that, and is sized by the whole time.
        """
        began = time.monotonic()
        has_caught_up = deleter_for(session).await_replicas(_LOCK_TIMEOUT)
        took += time.monotonic() - began
        if has_caught_up:
            self._size.took(took)
        else:
            self._do_next(partial(self._await_replicas, took))

    def _delete_slice(self, walk: Walk, session: Session) -> None:
        """Deletes the expired rows in the walk's next slice, and queues the rest of the walk.

        A slice that is too slow is queued again, smaller. If some row of it cannot go, the others
        are deleted by id.
        """
        began = time.monotonic()
        try:
            with session.reading():
                rows, rest = walk.slice(session, self._size.rows)
            self._delete(session, rows, self._size.timeout)
        except TooSlow as error:
            self._size.timed_out(error)
            self._do_next(partial(self._delete_slice, walk))
        except (Held, BadValue):
            self._do_next(partial(self._list_ids, walk))
        else:
            self._size.took(time.monotonic() - began)
            self._continue_with(rest)

    def _continue_with(self, rest: Walk | None) -> None:
        """Queues the next slice of what remains of a walk, if anything does."""
        if rest:
            self.progress = rest.progress
            self._do_next(partial(self._delete_slice, rest))

    def _list_ids(self, walk: Walk, session: Session) -> None:
        """Lists the row ids in a slice whose DELETE has failed, and queues their deletion by id.

        Rows that others have locked are left out, and counted as kept.
        """
        deleter, table = deleter_for(session), self.plan.table
        with session.reading():
            rows, rest = walk.slice(session, min(self._size.rows, MOST_BY_ID))
            try:
                with session.attempt():
                    ids = deleter.row_ids(table, f"{rows} AND {self.plan.expired_or_undated}")
                    busy = f"{rows} AND {self.plan.to_delete} AND NOT ({deleter.unlocked()})"
                    locked = set(deleter.row_ids(table, busy))
            except BadValue:
                ids, locked = deleter.row_ids(table, rows), set()
        self.kept += Counter({HELD: len(locked)})
        self._continue_with(rest)
        if unlocked := [each for each in ids if each not in locked]:
            self._do_next(partial(self._delete_by_id, unlocked))

    def _delete_by_id(self, ids: Sequence[str], session: Session) -> None:
        """Deletes the expired rows among these ids. If that fails, queues each half of the list.

        A single row that fails is counted as kept. After too many such rows in succession, raises
        `DatabaseError`.
        """
        rows, parts = deleter_for(session).among(self.plan.table, ids), halves(ids)
        try:
            self._delete(session, rows, self._size.timeout if parts else STATEMENT_TIMEOUT)
        except (Held, BadValue, TooSlow) as error:
            if parts:
                self._do_next(*(partial(self._delete_by_id, part) for part in parts))
                return
            if not isinstance(error, Held):
                self._failed_rows += 1
            if self._failed_rows > _MOST_FAILED_ROWS:
                raise DatabaseError(f"no row can be deleted: {error.unquoted}") from None
            self.kept[HELD if isinstance(error, Held) else reason_from_error(error)] += 1

    def _finish_pass(self, session: Session) -> None:
        """Ends a pass over the table, and queues another if that may find more to delete.

        After the last pass, it counts the undated rows that a walk by index has not seen.
        """
        plan = self.plan
        # A row that only other expired rows referred to can go now.
        has_chains = any(reference.is_self_reference for reference in plan.dependents.references)
        if has_chains and self.deleted > self._deleted_before and self._passes < _MOST_PASSES:
            self._passes, self._deleted_before = self._passes + 1, self.deleted
            self.kept.clear()
            self._do_next(*self._pass_tasks())
        elif not plan.walk.scans:
            some = f"SELECT 1 FROM {plan.table.name} WHERE {plan.where}"
            some += f" AND ({plan.expiry.undated_in_index}) LIMIT {_MOST_UNDATED}"
            with suppress(BadValue):
                with session.reading():
                    undated = session.one(f"SELECT count(*) FROM ({some}) undated")
                self.kept += Counter({UNDATED: undated})

    def _drop(self, partition: Partition, session: Session, *, if_empty: bool) -> None:
        """Drops an expired partition unless some row of it has to stay, and records the result.

        With `if_empty`, any row at all prevents the drop.
        """
        stays = [f"({guard.deletable}) IS NOT TRUE" for guard in self.plan.guards]
        if partition.maybe_unexpired:
            stays.append(partition.maybe_unexpired)
        must_stay = "1 = 1" if if_empty else " OR ".join(stays)
        try:
            if deleter_for(session).drop(partition, must_stay):
                self.dropped.append(partition.name)
                self.undropped.pop(partition.name, None)
        except (Held, TooSlow, HasDependents) as error:  # its rows go one by one instead
            self.undropped[partition.name] = error.cause

    def _delete(self, session: Session, rows: str, timeout: float, most: int | None = None) -> None:
        """Deletes, in one transaction, the rows that match the SQL `rows` and the plan.

        They are archived first, if there is an archive. It deletes at most `most` rows, and counts
        those that stay by their reason.
        """
        deleter = deleter_for(session)
        limit = f" LIMIT {most}" if most else ""
        plan = self.plan.rechecked(session, rows, limit)
        kept = Counter[str]()
        save = self._archive.store if self._archive else None
        try:
            with deleter.writing(plan.table, timeout):
                deleted = deleter.delete(plan.table, f"{rows} AND {plan.to_delete}{limit}", save)
                if deleted != most:  # after a full batch, the rows that remain may yet go
                    reasons, reason_number = plan.reasons_to_stay
                    for number, count in session.rows(
                        f"SELECT {reason_number}, count(*) FROM {plan.table.name}"
                        f" WHERE {rows} AND {plan.expired_or_undated} GROUP BY 1"
                    ):
                        kept[reasons[number]] += count
        except (Held, BadValue, TooSlow, Locked):  # after these, nothing has been committed
            if self._archive:
                self._archive.retract()
            raise
        self.deleted += deleted
        self.kept += kept
        self._failed_rows = 0


def reason_from_error(error: DatabaseError) -> str:
    """The reason to show for a row that stays because the database raised this error on it."""
    return f"the database says: {error.unquoted}"
