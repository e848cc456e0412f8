"""Gathering what `alertd status` shows: the list of conditions, and a row for each part."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from alertd import health, reports
from alertd.cleaner import status as cleaner
from alertd.cli import conditions
from alertd.config import Config
from alertd.errors import AlertdError
from alertd.health import Health, Listed
from alertd.mailer import status as mailer
from alertd.model import SourceName
from alertd.state import stores
from alertd.state.store import StateError, Store


def gather(path: Path, config: Config | None, problems: list[str]) -> reports.Status:
    """The status of all parts. Without a config, `problems` says why that could not be loaded."""
    if config:
        try:
            with closing(stores.of(config, create=False)) as store:
                return asyncio.run(_gather(path, config, problems, store))
        except AlertdError as error:
            problems = [*problems, str(error)]
    return asyncio.run(_gather(path, config, problems, None))


async def _gather(
    path: Path, config: Config | None, problems: list[str], store: Store | None
) -> reports.Status:
    """The status of all parts. Without a store, it has no sources, recipients or tables."""
    found = await health.look(path, config, problems, store)
    daemons = {each.name: replace(each, error=found.error_of(each.name)) for each in found.daemons}
    status = reports.Status(
        healthy=not found.listed,
        headline=_headline(found),
        conditions=list(map(conditions.record_of, found.listed)),
        daemons=list(daemons.values()),
        processes=[_instance(each, found) for each in found.processes],
        sources=[],
        recipients=[],
        tables=[],
        problems=[],
    )
    if config and store:
        with suppress(StateError):  # which is on the list
            tables = await cleaner.tables(config, store, found, daemons["cleaner"])
            if tables and daemons["cleaner"].state == "running":  # its jobs only look in between
                next_run = min(filter(None, (table.next_run for table in tables)))
                daemons["cleaner"] = replace(daemons["cleaner"], next_run=next_run)
            status = replace(
                status,
                daemons=list(daemons.values()),
                sources=await mailer.sources(config, store, found),
                recipients=await mailer.recipients(config, store, found),
                tables=tables,
            )
    return replace(status, problems=list(_without_row(found.listed, status)))


def _headline(found: Health) -> str:
    """The status in one line: whether all is well, and what a person has paused."""
    verdict = "Unhealthy" if found.listed else "Healthy"
    paused = [f"the {each.name}" for each in found.daemons if each.state == "paused"]
    paused += dict.fromkeys(each.process for each in found.processes if each.state == "paused")
    return f"{verdict}. Paused: {', '.join(paused)}" if paused else verdict


def _instance(row: reports.Instance, found: Health) -> reports.Instance:
    """An instance's row, with the conditions about it or about its process as its error."""
    names = {row.name, SourceName.of("process", row.process)}
    texts = (each.condition.text for each in found.listed if each.condition.subject in names)
    return replace(row, error=" | ".join(texts) or None)


def _without_row(listed: Sequence[Listed], status: reports.Status) -> Iterator[str]:
    """The texts of the conditions that no row of the status has as its error."""
    rows = (*status.daemons, *status.processes, *status.sources, *status.recipients, *status.tables)
    errors = [row.error for row in rows if row.error]
    for condition, *_ in listed:
        if not any(condition.text in error for error in errors):
            is_config = condition.subject == "config"  # whose problems begin with their file
            yield condition.text if is_config else f"{condition.subject}: {condition.text}"
