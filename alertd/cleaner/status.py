"""The cleaner's rows in `alertd status`."""

import time
from functools import partial

from alertd import reports
from alertd.cleaner import schedule
from alertd.config import Config
from alertd.health import Health
from alertd.model import SourceName
from alertd.state import cleanings, leases, servers
from alertd.state.cleanings import Cleaning
from alertd.state.store import Store

_STALE_AFTER = 90.0  # seconds without recorded progress, after which a run has stopped


async def tables(
    config: Config, store: Store, health: Health, cleaner: reports.Daemon
) -> list[reports.CleanedTable]:
    """The rows of `alertd status` on cleaning: the last and next run of each `[clean.NAME]`."""
    config, now = servers.as_known(config), time.time()
    owners = await store.read(partial(leases.owners, now=store.now()))
    rows = []
    for name, clean in config.clean.items():
        key = config.key_of(source := SourceName.of("clean", name))
        last = await store.read(partial(cleanings.latest, name=key)) or Cleaning()
        next_run = cleaner.next_run
        if cleaner.state == "running":
            job = health.jobs.get(source)
            retry = job.next_run if last.error and job else None
            due = schedule.due(last, clean, config.cleaner, since=now, now=now)
            next_run = retry or max(due, now)
        row = reports.CleanedTable(
            name=source,
            state=_state(last, now),
            error=health.error_of(source),
            last_success=last.succeeded,
            last_run=last.began,
            next_run=next_run,
            outcome=last.outcome() if last.began else "",
            deleted=last.deleted,
            dropped=last.dropped,
            kept=last.kept,
            waiting=last.waiting,
            owner=owners.get(key),
        )
        rows.append(row)
    return rows


def _state(last: Cleaning, now: float) -> str:
    """The word that `alertd status` shows for a table's last run, or "-" if it has had none."""
    if last.ended:
        return "ok"
    if not last.began:
        return "-"
    if now - last.updated >= _STALE_AFTER:
        return "interrupted"
    return "waiting" if last.waiting else "cleaning"
