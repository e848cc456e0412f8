"""Trying what the mailer would do, without changing anything."""

import asyncio
import time
from collections.abc import Iterable
from functools import partial

from alertd.config import Config, schema
from alertd.databases.diagnosis import diagnose
from alertd.databases.errors import DatabaseError
from alertd.databases.follower import Follower
from alertd.databases.pool import Database
from alertd.databases.session import Session
from alertd.databases.values import to_text
from alertd.errors import Outage
from alertd.findings import Finding
from alertd.levels import recognise
from alertd.mailer import composing, notices, routing, smtp
from alertd.mailer.routing import Route
from alertd.text import span


def check_routes(config: Config) -> list[Finding]:
    routes = routing.routes(config)
    findings = []
    for source in config.sources:
        if listeners := routing.listeners(routes, [source]):
            findings.append(Finding(source, "ok", _destinations(source, listeners)))
        elif source.startswith(("clean.", "process.")):
            fix = "Add a [recipient.NAME] that hears from it."
            findings.append(Finding(source, "warning", "no one would be told of a failure", fix))
        else:
            findings.append(Finding.failure(source, routing.unheard()))
    return findings


async def check_watch(name: str, watch: schema.Watch, database: Database) -> list[Finding]:
    try:
        return await database.run(partial(_try_watch, f"watch.{name}", watch, database.config))
    except DatabaseError as error:
        return diagnose(error, f"watch.{name}", database.name, watch.table, "SELECT")


def check_journal(config: Config) -> list[Finding]:
    if not config.journal_sources:
        return []
    from alertd.mailer.journal.reading import ACCESS
    from alertd.systemd.journal import require_access

    try:
        require_access(ACCESS)
    except Outage as error:
        return [Finding.failure("journal", error)]
    return [Finding("journal", "ok", "can be read")]


async def check_smtp(config: Config, *, send: bool) -> list[Finding]:
    """Without `send`, goes as far as the server's word on each address."""
    slots = asyncio.Semaphore(4)  # servers limit the connections of one client

    async def one(route: Route) -> Finding:
        try:
            async with slots, smtp.envelope(config.smtp, route.written) as envelope:
                if send:
                    await envelope.send(_test_mail(route, config))
        except Outage as error:
            return Finding.failure("smtp", error)
        server = f"{config.smtp.host}:{config.smtp.chosen_port}"
        did = "took a test mail for" if send else "accepts mail for"
        return Finding("smtp", "ok", f"{server} {did} {route.written}")

    return await asyncio.gather(*map(one, routing.routes(config)))


def _destinations(source: str, listeners: list[Route]) -> str:
    def names(routes: Iterable[Route]) -> str:
        return ", ".join(route.written for route in routes) or "no one"

    if source.startswith("process."):
        readers = names(route for route in listeners if route.asks_for(source))
        return f"crashes go to {names(listeners)}; output to {readers}"
    return f"{'failures go' if source.startswith('clean.') else 'goes'} to {names(listeners)}"


def _test_mail(route: Route, config: Config) -> bytes:
    now = time.time()
    sources = [source for source in config.sources if route.threshold(source) is not None]
    notice = notices.trial(sources, " and ".join(map(str, route.limits)), now)
    return composing.compose(composing.single(notice, config, now), route, config)


def _try_watch(
    source: str, watch: schema.Watch, database: schema.Database, session: Session
) -> list[Finding]:
    batch = Follower(watch, database).read(session, None, time.time())
    layout = batch.layout
    table, key = layout.table, layout.key
    terms = {"key": key, "time": layout.time, "level": layout.level, "message": layout.message}
    found = ", ".join(f"{role} = {term.name}" for role, term in terms.items() if term)
    findings = [Finding(source, "ok", f"reads {watch.table}: {found}")]
    levels = {to_text(row.level) for row in batch.rows if row.level is not None}
    unknown = sorted(level for level in levels if not recognise(level, layout.scale))
    if watch.min_level and (unknown or not layout.level):
        which = f"rows of level {', '.join(unknown[:5])}" if unknown else "rows without a level"
        fix = "Set `level_scale`, or use `where`." if unknown else "Set `level`."
        findings.append(Finding(source, "warning", f"min_level lets {which} pass", fix))
    with session.reading():
        for spot in session.blind_spots(table):
            limit = f"a row that commits over {span(watch.late_window)} after a later one"
            findings.append(
                Finding(
                    source,
                    "warning",
                    f"{spot}, so {limit} would be missed",
                    "Raise late_window if that can happen.",
                )
            )
    if key.column and not key.column.indexed and not table.is_view:
        findings.append(
            Finding(
                source,
                "warning",
                f"{key.name} has no index, so each poll reads the whole table",
                f"Run: {session.create_index(table, key.column)}",
            )
        )
    return findings
