"""The job of one table: when to clean it, and keeping the record of how that went."""

import asyncio
import logging
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from alertd.cleaner import plan, schedule
from alertd.cleaner.archive import Archive
from alertd.cleaner.databases import deleter_for
from alertd.cleaner.lock import CleaningLock
from alertd.cleaner.run import Run
from alertd.cleaner.throttle import Throttle
from alertd.config import Config
from alertd.databases.errors import Unsafe
from alertd.databases.pool import Database
from alertd.display import span
from alertd.errors import Outage
from alertd.model import SourceName
from alertd.state import cleanings, counters
from alertd.state.cleanings import Cleaning
from alertd.state.directory import StateDirectory
from alertd.state.store import LeaseLost, StateError, Store, Transaction

log = logging.getLogger(__name__)

_PROGRESS_EVERY = 5.0  # seconds
_LOOK_EVERY = 60.0  # seconds; the clock may have been set, or the table cleaned by hand
_LONGEST_REPLICA_WAIT = 3600.0  # seconds


class CleanJob:
    """The job of one `[clean.NAME]`: it begins runs when due, advances them and records them.

    With `once`, it makes a single run, at once.
    """

    def __init__(
        self,
        name: str,
        config: Config,
        databases: Mapping[str, Database],
        store: Store,
        lock: CleaningLock,
        throttle: Throttle,
        *,
        once: bool,
    ) -> None:
        self.source = SourceName.of("clean", name)
        self.run: Run | None = None
        self.record = Cleaning()
        self.waiting = ""  # what the job is waiting for, if anything
        self._last_deleted = 0  # rows that the last whole run deleted
        self._key = config.key_of(self.source)
        self._config, self._clean = config, config.clean[name]
        self._databases, self._database = databases, databases[self._clean.database_name]
        self._store = store
        self._lock = lock
        self._throttle = throttle
        self._once = once
        self._created = self._waiting_since = time.time()

    async def step(self) -> float | None:
        """Begins a run if one is due, or takes the current run one transaction further.

        Returns the seconds until the next step, or None when the only run under `once` has ended.
        """
        try:
            return await self._advance() if self.run else await self._begin()
        except (StateError, LeaseLost):
            await self._release()
            raise
        except Outage as error:
            await self.note_failure(error)
            raise

    async def note_failure(self, error: Outage) -> None:
        """Gives up the current run, and records the error in the state for the mailer to report."""
        # Without a daemon to try again, or a chance that it would help, it is mailed at once.
        since = self.record.failing_since or time.time()
        final = self._once or isinstance(error, Unsafe)
        self.record = replace(self.record, error=str(error), failing_since=since, final=final)
        try:
            await self._save()
        finally:
            await self._release()

    async def close(self) -> None:
        """Records an unfinished run as interrupted, and releases the table's lock."""
        with suppress(StateError, LeaseLost):
            if self.run:
                await self._save(alive=False)
        await self._release()

    async def _release(self) -> None:
        """Forgets the current run, and releases the table's lock."""
        self.run, self.waiting = None, ""
        await self._lock.release(self._key)

    async def _begin(self) -> float | None:
        """Locks the table and plans a run, if one is due.

        Returns the seconds until the next step.
        """
        now = time.time()
        old = await self._store.read(lambda tx: cleanings.latest(tx, self._key)) or Cleaning()
        wait = schedule.due(old, self._clean, self._config.cleaner, self._created, now) - now
        if not self._once and wait > 0:
            return min(wait, _LOOK_EVERY)
        if not await self._lock.acquire(self._key):
            return await self._wait("another run to end")
        self.waiting = ""
        self._last_deleted = old.deleted if old.ended else 0
        self.record = Cleaning(
            began=now,
            settings=schedule.checksum(self._clean),
            succeeded=old.succeeded,
            resumes=not self._once,
            error=old.error,
            failing_since=old.failing_since,
            final=old.final,
        )
        planned = await plan.make(self.source.name, self._config, self._databases, self._store)
        archive = None
        if self._clean.archive:
            archive = Archive(self._clean.archive, self.source.name, now)
            archive.require_writable()
            StateDirectory(self._config.state.directory).note_archive(self._clean.archive)
        self.run = Run(planned, archive)
        self.record = replace(self.record, cutoff=planned.cutoff.moment)
        await self._save()
        return 0

    async def _advance(self) -> float | None:
        """Does the run's next task, unless a replica is too far behind, and records its progress.

        Returns the seconds until the next step, or None when the only run under `once` has ended.
        """
        assert self.run
        if limit := self._clean.max_replica_lag:
            lag = await self._database.ask(lambda session: deleter_for(session).replica_lag())
            if lag > limit:
                if self.waiting and time.time() - self._waiting_since > _LONGEST_REPLICA_WAIT:
                    raise Outage(f"a replica has been over {span(limit)} behind for an hour")
                return await self._wait(f"a replica that is {span(lag)} behind")
        self.waiting = ""
        await self._throttle.run(self._database, self.run.advance)
        if not self.run.is_done:
            if time.time() - self.record.updated > _PROGRESS_EVERY:
                await self._save()
            return 0
        self.record = replace(
            self.record, ended=time.time(), succeeded=time.time(), error="", failing_since=None
        )
        # After a run of the usual size, new rows fill the room that old ones have freed.
        if self.run.deleted > 2 * self._last_deleted:
            self.record = replace(self.record, shrinking=self.run.plan.shrink_statement)
        await self._save()
        await self._release()
        about = {"job": self.source, "deleted": self.record.deleted, "kept": self.record.kept}
        log.info(self.record.outcome(), extra=about)
        return None if self._once else 0

    async def _wait(self, what: str) -> float:
        """Notes that the job is waiting for `what`, sleeps briefly, and asks for the next step."""
        if not self.waiting:
            log.info("waiting for %s", what, extra={"job": self.source})
            self._waiting_since = time.time()
        self.waiting = what
        if self.run and time.time() - self.record.updated > _PROGRESS_EVERY:
            await self._save()
        # The job sleeps itself, since under --once a step that asks for a delay is the last.
        await asyncio.sleep(0.5)
        return 0

    async def _save(self, *, alive: bool = True) -> None:
        """Writes the run's progress to the state, and adds its new deletions to the metrics.

        Without `alive`, the run is recorded as stopped.
        """
        counted = self.record.deleted
        if run := self.run:
            self.record = replace(
                self.record,
                deleted=run.deleted,
                dropped=tuple(run.dropped),
                undropped=dict(run.undropped),
                kept=dict(run.kept),
            )
        updated = time.time() if alive else 0.0
        record = self.record = replace(self.record, updated=updated, waiting=self.waiting)

        def save(tx: Transaction) -> None:
            cleanings.keep(tx, self._key, record)
            counters.add(tx, "rows_cleaned", self.source, record.deleted - counted)

        await self._store.write(self._key, save)
