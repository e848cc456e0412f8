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

_SIGN_OF_LIFE = 90.0  # seconds within which a run that is alive has recorded its progress


async def tables(
    config: Config, store: Store, health: Health, cleaner: reports.Daemon
) -> list[reports.CleanedTable]:
    """A row for each `[clean.NAME]`."""
    config, now = servers.as_known(config), time.time()
    owners = await store.read(partial(leases.owners, now=store.now()))
    rows = []
    for name, clean in config.clean.items():
        key = config.key_of(source := SourceName.of("clean", name))
        last = await store.read(partial(cleanings.latest, name=key)) or Cleaning()
        next_run = cleaner.next_run
        if cleaner.state == "running":
            retry = job.next_run if last.error and (job := health.jobs.get(source)) else None
            next_run = retry or max(schedule.due(last, clean, config.cleaner, now, now), now)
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
    if last.ended or not last.began:
        return "ok" if last.ended else "-"
    if now - last.updated >= _SIGN_OF_LIFE:
        return "interrupted"
    return "waiting" if last.waiting else "cleaning"
