"""Trying what the mailer would do, without changing anything."""

import asyncio
import time
from collections.abc import Iterable, Iterator
from functools import partial

from alertd.config import Config, schema
from alertd.databases.diagnosis import diagnose
from alertd.databases.errors import DatabaseError
from alertd.databases.following.follower import Follower
from alertd.databases.following.sightings import MOST_UNDATED
from alertd.databases.layout import Layout
from alertd.databases.pool import Database
from alertd.databases.session import Session
from alertd.databases.values import to_text
from alertd.errors import AlertdError, Outage
from alertd.findings import Finding
from alertd.levels import Level, recognise
from alertd.mailer import channels, composing, custom, notices, querying, routing
from alertd.mailer.routing import Route
from alertd.state.records import Entry, Letter, Sample, Tally
from alertd.text import plural, span


def check_routes(config: Config) -> list[Finding]:
    routes = routing.routes(config)
    findings = []
    for source in config.sources:
        listeners = routing.listeners(routes, [source])
        if source.startswith("query."):  # whose level is known beforehand
            level = config.query[source.partition(".")[2]].level
            listeners = [route for route in listeners if (route.threshold(source) or 0) <= level]
        if listeners:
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


async def check_query(name: str, config: Config, database: Database) -> list[Finding]:
    source = f"query.{name}"
    try:
        seen = await database.ask(partial(querying.look, name, config))
    except DatabaseError as error:
        return diagnose(error, source, database.name, "its_tables", "SELECT")
    return [Finding(source, "ok", f"has {plural(len(seen), 'alarm')} now")]


def check_templates(config: Config) -> Iterator[Finding]:
    """With each sort of letter, since a template may treat them differently."""
    error = Tally(
        "kind", "watch.errors", "errors", "It failed", Level.ERROR, 2, sample=Sample("It failed")
    )
    tallies = [error, notices.trial([], "", 0)]
    letters = [
        Letter("", 0, tuple(map(Entry, some))) for some in (tallies[:1], tallies[1:], tallies)
    ]
    for name, recipient in config.recipient.items():
        try:
            for letter in letters if recipient.subject or recipient.template else ():
                custom.render(recipient.subject, recipient.template, letter)
        except AlertdError as problem:
            yield Finding.failure(f"recipient.{name}", problem)


async def check_delivery(config: Config, *, send: bool) -> list[Finding]:
    """Without `send`, goes as far as the mail server's word on each address."""
    slots = asyncio.Semaphore(4)  # servers limit the connections of one client

    async def one(route: Route) -> Finding:
        subject = route.written if route.url else "smtp"
        try:
            async with slots, channels.opened(route, config) as deliver:
                if send:
                    await deliver(_test_letter(route, config))
        except Outage as error:
            return Finding.failure(subject, error)
        if route.url:
            return Finding(
                subject, "ok", "took a test message" if send else "its url is understood"
            )
        did = "took a test mail for" if send else "accepts mail for"
        return Finding(
            subject, "ok", f"{config.smtp.host}:{config.smtp.chosen_port} {did} {route.written}"
        )

    return await asyncio.gather(*map(one, routing.routes(config)))


def _destinations(source: str, listeners: list[Route]) -> str:
    def name(route: Route) -> str:
        least = route.threshold(source)
        return f"{route.written} ({Level(least)} and worse)" if least else route.written

    def names(routes: Iterable[Route]) -> str:
        return ", ".join(map(name, routes)) or "no one"

    if source.startswith("process."):
        readers = names(route for route in listeners if route.asks_for(source))
        return f"crashes go to {names(listeners)}; output to {readers}"
    return f"{'failures go' if source.startswith('clean.') else 'goes'} to {names(listeners)}"


def _test_letter(route: Route, config: Config) -> Letter:
    now = time.time()
    sources = [source for source in config.sources if route.threshold(source) is not None]
    notice = notices.trial(sources, " and ".join(map(str, route.limits)), now)
    return composing.single(notice, config, now)


def _try_watch(
    source: str, watch: schema.Watch, database: schema.Database, session: Session
) -> list[Finding]:
    batch = Follower(watch, database).read(session, None, time.time())
    layout = batch.layout
    findings = [Finding(source, "ok", f"reads {watch.table}: {layout.roles}")]
    levels = {to_text(row.level) for row in batch.rows if row.level is not None}
    unknown = sorted(level for level in levels if not recognise(level, layout.scale))
    if watch.min_level and (unknown or not layout.level):
        which = f"rows of level {', '.join(unknown[:5])}" if unknown else "rows without a level"
        fix = "Set `level_scale`, or use `where`." if unknown else "Set `level`."
        findings.append(Finding(source, "warning", f"min_level lets {which} pass", fix))
    with session.reading():
        findings += (Finding(source, "warning", *each) for each in caveats(session, layout, watch))
    return findings


def caveats(session: Session, layout: Layout, watch: schema.Watch) -> Iterator[tuple[str, str]]:
    """What a watch cannot promise, or what makes it slow, each with its remedy."""
    table, followed = layout.table, layout.followed
    if followed is None:
        yield (
            f"with neither key nor time, each poll reads all its rows, {MOST_UNDATED:,} at most",
            "Give the table a key that the database numbers.",
        )
        return
    spots = (
        session.blind_spots(table) if layout.is_by_key else [f"it is followed by {followed.name}"]
    )
    for spot in spots:
        late = f"a row that commits over {span(watch.late_window)} after a later one"
        yield f"{spot}, so {late} would be missed", "Raise late_window if that can happen."
    if table.is_view and layout.is_by_key and not watch.key_:
        yield (
            f"a new row of this view is missed unless it has a new, higher {followed.name}",
            f"Set `key` to {followed.name} if that is so, and else to the time.",
        )
    if not layout.is_indexed:
        column = followed.column
        yield (
            f"{followed.name} has no index, so polls read the whole table, and are rarer",
            f"Run: {session.create_index(table, column)}" if column else "Follow a plain column.",
        )
