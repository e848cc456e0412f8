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
_LOOK_EVERY = 60.0  # for a clock that has been set, or a run by hand
_REPLICA_PATIENCE = 3600.0


class CleanJob:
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
        self.waiting = ""  # for what, if anything
        self._usual = 0  # rows that the last whole run deleted
        self._key = config.key_of(self.source)
        self._config, self._clean = config, config.clean[name]
        self._databases, self._database = databases, databases[self._clean.database_name]
        self._store = store
        self._lock = lock
        self._throttle = throttle
        self._once = once
        self._created = self._waiting_since = time.time()

    async def step(self) -> float | None:
        try:
            return await self._advance() if self.run else await self._begin()
        except (StateError, LeaseLost):
            await self._abandon()
            raise
        except Outage as error:
            await self.note_failure(error)
            raise

    async def note_failure(self, error: Outage) -> None:
        """Gives up the run, and records why, for the mailer to tell."""
        # Without a daemon to try again, or a chance that it would help, it is mailed at once.
        since = self.record.failing_since or time.time()
        final = self._once or isinstance(error, Unsafe)
        self.record = replace(self.record, error=str(error), failing_since=since, final=final)
        try:
            await self._save()
        finally:
            await self._abandon()

    async def close(self) -> None:
        with suppress(StateError, LeaseLost):
            if self.run:
                await self._save(alive=False)
        await self._abandon()

    async def _abandon(self) -> None:
        self.run, self.waiting = None, ""
        await self._lock.release(self._key)

    async def _begin(self) -> float | None:
        now = time.time()
        old = await self._store.read(lambda tx: cleanings.latest(tx, self._key)) or Cleaning()
        wait = schedule.due(old, self._clean, self._config.cleaner, self._created, now) - now
        if not self._once and wait > 0:
            return min(wait, _LOOK_EVERY)
        if not await self._lock.acquire(self._key):
            return await self._wait("another run to end")
        self.waiting, self._usual = "", old.deleted if old.ended else 0
        self.record = Cleaning(
            now,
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
            archive.inspect()
            StateDirectory(self._config.state.directory).note_archive(self._clean.archive)
        self.run = Run(planned, archive)
        self.record = replace(self.record, cutoff=planned.cutoff.moment)
        await self._save()
        return 0

    async def _advance(self) -> float | None:
        assert self.run
        limit = self._clean.max_replica_lag
        if (
            limit
            and (lag := await self._database.ask(lambda s: deleter_for(s).replica_lag())) > limit
        ):
            if self.waiting and time.time() - self._waiting_since > _REPLICA_PATIENCE:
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
        if self.run.deleted > 2 * self._usual:  # else new rows fill what old ones have freed
            self.record = replace(self.record, shrinking=self.run.plan.shrink_statement)
        await self._save()
        await self._abandon()
        about = {"job": self.source, "deleted": self.record.deleted, "kept": self.record.kept}
        log.info(self.record.outcome(), extra=about)
        return None if self._once else 0

    async def _wait(self, what: str) -> float:
        if not self.waiting:
            log.info("waiting for %s", what, extra={"job": self.source})
            self._waiting_since = time.time()
        self.waiting = what
        if self.run and time.time() - self.record.updated > _PROGRESS_EVERY:
            await self._save()
        await asyncio.sleep(0.5)  # here, since under --once a later step means none
        return 0

    async def _save(self, *, alive: bool = True) -> None:
        counted = self.record.deleted
        if run := self.run:
            self.record = replace(
                self.record,
                deleted=run.deleted,
                dropped=tuple(run.dropped),
                undropped=dict(run.undropped),
                kept=dict(run.kept),
            )
        record = self.record = replace(
            self.record, updated=time.time() * alive, waiting=self.waiting
        )

        def save(tx: Transaction) -> None:
            cleanings.keep(tx, self._key, record)
            counters.add(tx, "rows_cleaned", self.source, record.deleted - counted)

        await self._store.write(self._key, save)
