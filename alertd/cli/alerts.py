"""`alertd alerts`, `mute` and `unmute`"""

import time
from dataclasses import asdict
from datetime import UTC, datetime

import click

from alertd.cli import output, stored
from alertd.cli.options import common, json_option
from alertd.durations import Duration
from alertd.mailer.kinds import history
from alertd.state import kinds
from alertd.text import clip, clock_time, plural, printable, span

_BARS = "▁▂▃▄▅▆▇█"


@click.command()
@click.argument("which", required=False, metavar="[KIND|SOURCE]")
@click.option("--limit", "-n", default=30, type=click.IntRange(1), help="How many kinds to list.")
@json_option
@common
def alerts(which: str | None, limit: int, as_json: bool) -> None:
    """List recent kinds with their counts and trends, or show the sample of one."""
    config, now = stored.service_config(), time.time()
    shown = stored.read(config, lambda tx: history.recent(tx, config, which, now))[:limit]
    if as_json:
        output.print_json(list(map(_as_json, shown)))
        return
    rows = (
        (
            kind.short_id,
            kind.source,
            f"{kind.count:,}",
            _sparkline(each.trend),
            f"{span(max(now - each.history.last_seen, 1))} ago",
            "(muted) " * bool(each.muted_until) + clip(kind.title, 120),
        )
        for each, kind in ((each, each.history.kind) for each in shown)
    )
    headings = ("Kind", "Source", "Count>", f"{history.HOURS} hours", "Last", "Message")
    output.show(output.table(headings, rows) if shown else "No kinds have been seen.")
    if which and len(shown) == 1 and (sample := shown[0].history.kind.sample):
        fields = (f"{name}: {value}" for name, value in sample.fields)
        others = (f"Also: {variant}" for variant in shown[0].history.kind.variants)
        click.echo(printable("\n".join(["", sample.message, *fields, *others])))
    mutes = stored.read(config, lambda tx: kinds.mutes(tx, now))
    for source in config.sources:
        if source in mutes:
            click.echo(f"{source} is muted until {_clock(mutes[source])}.")


@click.command()
@click.argument("which", metavar="KIND|SOURCE")
@click.option("--for", "duration", default="1h", metavar="TIME", help="Such as 2h. Default: 1h.")
@common
def mute(which: str, duration: str) -> None:
    """Hold back the mail about a kind or a source. It is counted, and mailed afterwards."""
    try:
        seconds = Duration.parse(duration).total_seconds
    except ValueError as error:
        raise click.BadParameter(printable(str(error)), param_hint="--for") from None
    config, now = stored.service_config(), time.time()
    for name in stored.write(
        config, lambda tx: history.mute(tx, config, which, now + seconds, now)
    ):
        click.echo(f"Muted until {_clock(now + seconds)}: {name}")


@click.command()
@click.argument("which", required=False, metavar="KIND|SOURCE")
@click.option("--all", "everything", is_flag=True, help="End every mute.")
@common
def unmute(which: str | None, everything: bool) -> None:
    """End a mute, and mail what it has held back."""
    if bool(which) == everything:
        raise click.UsageError("name a kind or a source, or give --all")
    config, now = stored.service_config(), time.time()
    ended = stored.write(config, lambda tx: history.unmute(tx, config, which, now))
    click.echo(f"Ended {plural(ended, 'mute')}.")


def _sparkline(counts: list[int]) -> str:
    """Two hours to a bar."""
    pairs = [a + b for a, b in zip(counts[::2], counts[1::2], strict=True)]
    return "".join(_BARS[(len(_BARS) - 1) * n // max(pairs)] if n else "·" for n in pairs)


def _clock(moment: float) -> str:
    return clock_time(datetime.fromtimestamp(moment, UTC))


def _as_json(recent: history.Recent) -> dict[str, object]:
    kind = recent.history.kind
    return {
        "id": kind.short_id,
        **{name: getattr(kind, name) for name in ("source", "level", "title", "count", "variants")},
        "first_seen": recent.history.first_seen,
        "last_seen": recent.history.last_seen,
        "trend": recent.trend,
        "muted_until": recent.muted_until,
        **(asdict(kind.sample) if kind.sample else {}),
    }
