"""`alertd alerts`"""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from datetime import date, datetime
from itertools import groupby
from typing import Any

import click

from alertd.cli import output, stored
from alertd.cli.options import common, json_option, since_option
from alertd.config import Config
from alertd.display import clip, plural, printable, span
from alertd.mailer.delivery import routing
from alertd.mailer.kinds import recent
from alertd.mailer.kinds.excerpts import stressed
from alertd.mailer.kinds.recent import Query, Recent
from alertd.state import mutes, told
from alertd.state.store import Transaction

Item = dict[str, Any]

_BARS = "▁▂▃▄▅▆▇█"
_TREND = 24  # hours
_MOST_TOLD = 10


@click.command()
@click.argument("which", required=False, metavar="[KIND|SOURCE]")
@since_option
@click.option("--search", default="", metavar="WORDS", help="In their titles, messages and traces.")
@click.option(
    "--state",
    type=click.Choice(recent.STATES),
    help="Open includes regressed. Quiet kinds are listed only on request.",
)
@click.option(
    "--sort", type=click.Choice(["recent", "count"]), default="recent", help="What leads."
)
@click.option("--limit", "-n", default=30, type=click.IntRange(1), help="How many kinds to list.")
@json_option
@common
def alerts(
    which: str | None,
    since: float | None,
    search: str,
    state: str | None,
    sort: str,
    limit: int,
    as_json: bool,
) -> None:
    """List kinds with their counts and trends, or show the history and the sample of one."""
    config, now = stored.service_config(), time.time()
    query = Query(which, since, search, state, sort == "count", limit + 1)

    def look(tx: Transaction) -> tuple[list[Item], list[str]]:
        found = recent.find(tx, config, query, now)
        is_one = recent.is_of_one_kind(config, query)
        items = [
            _item(each, now) | (_details(tx, config, each, now) if is_one else {}) for each in found
        ]
        remarks = list(_silent_sources(tx, config, now))
        if not as_json and (quiet := recent.quiet_left_out(tx, config, query)):
            remarks.append(f"Left out: {plural(quiet, 'quiet kind')}. See --state quiet.")
        return items, remarks

    items, remarks = stored.read(config, look)
    if as_json:
        output.print_json(items[:limit])
        return
    if not items:
        click.echo("No such kinds." if since or search or state else "No errors have been seen.")
    elif "hours" in items[0]:
        click.echo("\n\n".join(printable("\n".join(_page(item))) for item in items))
    else:
        headings = ("Kind", "Source", "Count>", f"{_TREND} hours", "Last", "Message")
        output.show(output.table(headings, (_row(item, now) for item in items[:limit])))
        remarks += ["There are more. -n says how many to list."] * bool(items[limit:])
    for remark in remarks:
        click.echo(remark)
    stored.warn_if_stale(config)


def _silent_sources(tx: Transaction, config: Config, now: float) -> Iterator[str]:
    muted, ignored = mutes.muted(tx, now), mutes.ignored(tx)
    for source in config.sources:
        if source in ignored:
            yield f"{source} is ignored."
        elif source in muted:
            yield f"{source} is muted until {output.clock(muted[source])}."


def _item(each: Recent, now: float) -> Item:
    kind = each.history.kind
    return {
        "id": kind.short_id,
        **{name: getattr(kind, name) for name in ("source", "place", "level", "title", "count")},
        "count_since": each.count,
        "state": each.state,
        "first_seen": each.history.first_at,
        "last_seen": each.history.last_at,
        "resolved_at": each.row.resolved_at,
        "regressed_at": each.row.regressed_at,
        "muted_until": each.muted_until,
        "trend": list(each.hours(now).values())[-_TREND:],
        "variants": kind.variants,
        "values": kind.values,
        **(asdict(kind.sample) if kind.sample else {}),
    }


def _details(tx: Transaction, config: Config, each: Recent, now: float) -> Item:
    kind, names = each.history.kind, {r.address: r.written for r in routing.routes(config)}
    texts = [("Message", kind.sample.message), *kind.sample.fields] if kind.sample else []
    return {
        "hours": [{"start": start, "count": count} for start, count in each.hours(now).items()],
        "days": [{"date": date.fromordinal(d), "count": n} for d, n in each.days(now).items()],
        "key_name": kind.key_name,
        "occurrences": [{"time": when, "key": key} for when, key in each.history.latest[::-1]],
        "told": [
            {"to": names.get(address, address), "time": when, "events": events}
            for address, when, events in told.of(tx, kind.family, _MOST_TOLD)
        ],
        "texts": [
            {"name": name, "parts": [{"text": t, "is_own": own} for t, own in stressed(text)]}
            for name, text in texts
            if text
        ],
    }


def _row(item: Item, now: float) -> Sequence[object]:
    trend = item["trend"]
    return (
        item["id"],
        item["source"],
        f"{item['count_since']:,}",
        _bars([a + b for a, b in zip(trend[::2], trend[1::2], strict=True)]),
        f"{span(max(now - item['last_seen'], 1))} ago",
        _title(item, 120),
    )


def _title(item: Item, length: int) -> str:
    state = "" if item["state"] == "open" else f"({item['state']}) "
    return state + clip(item["title"], length)


def _page(item: Item) -> Iterator[str]:
    yield f"{item['id']}  {_title(item, 200)}\n"
    times = {
        "First": "first_seen",
        "Last": "last_seen",
        "Resolved": "resolved_at",
        "Came back": "regressed_at",
        "Muted until": "muted_until",
    }
    facts = {
        "Where": f"{item['place']} ({item['source']})",
        "Level": item["level"],
        "Count": f"{item['count']:,}",
        "Values": ", ".join(item["values"]),
        **{name: item[field] and output.clock(item[field]) for name, field in times.items()},
    }
    yield from (f"{name:12}{value}" for name, value in facts.items() if value)
    yield f"\n{'By hour':12}0     6     12    18"
    most = max(hour["count"] for hour in item["hours"])
    hours = ((datetime.fromtimestamp(hour["start"]), hour["count"]) for hour in item["hours"])
    for day, its in groupby(hours, key=lambda hour: hour[0].date()):
        starts, counts = zip(*its, strict=True)
        yield f"  {day:%a %m-%d} {' ' * starts[0].hour + _bars(counts, most):24}  {sum(counts):,}"
    yield "\nBy day"
    days, most = item["days"], max(day["count"] for day in item["days"])
    for month in (days[n : n + 30] for n in range(0, len(days), 30)):
        counts = tuple(day["count"] for day in month)
        dates = f"{month[0]['date']:%m-%d} to {month[-1]['date']:%m-%d}"
        yield f"  {dates}  {_bars(counts, most)}  {sum(counts):,}"
    yield from _list("Last occurrences", item["occurrences"], lambda each: _key(item, each))
    yield from _list(
        "Told", item["told"], lambda each: f"{each['to']}, {plural(each['events'], 'event')}"
    )
    if "message" in item:
        yield f"\n{item['message']}"
        yield from (f"{name}: {value}" for name, value in item["fields"])
    yield from (f"Also: {variant}" for variant in item["variants"])


def _list(heading: str, entries: Sequence[Item], words: Callable[[Item], str]) -> Iterator[str]:
    yield f"\n{heading}" + ": none" * (not entries)
    yield from (f"  {output.clock(each['time'])}  {words(each)}".rstrip() for each in entries)


def _key(item: Item, occurrence: Item) -> str:
    return "" if occurrence["key"] is None else f"{item['key_name']} {occurrence['key']}"


def _bars(counts: Sequence[int], most: int = 0) -> str:
    most = most or max(counts)
    return "".join(_BARS[(len(_BARS) - 1) * n // most] if n else "·" for n in counts)
