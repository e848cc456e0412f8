"""`alertd alerts`, `mute` and `unmute`"""

import time
from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from fnmatch import fnmatchcase

import click

from alertd.cli import output, stored
from alertd.cli.options import common, json_option
from alertd.config import Config
from alertd.durations import Duration
from alertd.state import kinds
from alertd.state.kinds import History
from alertd.state.store import Transaction
from alertd.text import clip, clock_time, plural, printable, quoted, span

_BARS = "▁▂▃▄▅▆▇█"


@click.command()
@click.argument("which", required=False, metavar="[KIND|SOURCE]")
@click.option("--limit", "-n", default=30, type=click.IntRange(1), help="How many kinds to list.")
@json_option
@common
def alerts(which: str | None, limit: int, as_json: bool) -> None:
    """List recent kinds with their counts and trends, or show the sample of one."""
    config, now = stored.service_config(), time.time()
    histories, mutes = stored.read(config, lambda tx: (kinds.histories(tx), kinds.mutes(tx, now)))
    if which:
        targets = _targets(which, config, histories)
        histories = [h for h in histories if {h.tally.family, h.tally.source} & targets.keys()]

    def muted_until(history: History) -> float | None:
        return max(mutes.get(history.tally.family, 0), mutes.get(history.tally.source, 0)) or None

    shown = [history for history in histories if history.tally.nature != "cleared"][:limit]
    if as_json:
        output.print_json([_as_json(each, muted_until(each), now) for each in shown])
        return
    rows = (
        (
            each.tally.short_id,
            each.tally.source,
            f"{each.tally.count:,}",
            _sparkline(each.trend(now)),
            f"{span(max(now - each.last_seen, 1))} ago",
            "(muted) " * bool(muted_until(each)) + clip(each.tally.title, 120),
        )
        for each in shown
    )
    headings = ("Kind", "Source", "Count>", f"{kinds.HOURS} hours", "Last", "Message")
    output.show(output.table(headings, rows) if shown else "No kinds have been seen.")
    if which and len(shown) == 1 and (sample := shown[0].tally.sample):
        fields = (f"{name}: {value}" for name, value in sample.fields)
        others = (f"Also: {variant}" for variant in shown[0].tally.variants)
        click.echo(printable("\n".join(["", sample.message, *fields, *others])))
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
    targets = _targets(which, config, stored.read(config, kinds.histories))
    _set(config, list(targets), now + seconds, now)
    for name in targets.values():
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
    histories, mutes = stored.read(config, lambda tx: (kinds.histories(tx), kinds.mutes(tx, now)))
    ending = [
        each for each in (_targets(which, config, histories) if which else mutes) if each in mutes
    ]
    _set(config, ending, now, now)
    click.echo(f"Ended {plural(len(ending), 'mute')}.")


def _set(config: Config, targets: list[str], until: float, now: float) -> None:
    def operation(tx: Transaction) -> None:
        for target in targets:
            kinds.mute(tx, target, until, now)

    stored.write(config, operation)


def _targets(which: str, config: Config, histories: Sequence[History]) -> dict[str, str]:
    """What the state calls them, and what a person does."""
    sources = [s for s in config.sources if fnmatchcase(s, which) or s.partition(".")[2] == which]
    if sources:
        return {source: source for source in sources}
    found = {
        each.tally.family: each.tally.title
        for each in histories
        if len(which) >= 4 and each.tally.short_id.startswith(which.lower())
    }
    if len(found) != 1:
        raise click.UsageError(
            f"{quoted(which)} is no kind that `alertd alerts` lists, and none of the sources "
            f"{', '.join(config.sources)}"
            if not found
            else "several kinds begin like that; give the whole id"
        )
    return found


def _sparkline(counts: list[int]) -> str:
    """Two hours to a bar."""
    pairs = [a + b for a, b in zip(counts[::2], counts[1::2], strict=True)]
    return "".join(_BARS[(len(_BARS) - 1) * n // max(pairs)] if n else "·" for n in pairs)


def _clock(moment: float) -> str:
    return clock_time(datetime.fromtimestamp(moment, UTC))


def _as_json(history: History, muted_until: float | None, now: float) -> dict[str, object]:
    tally = history.tally
    return {
        "id": tally.short_id,
        **{
            name: getattr(tally, name) for name in ("source", "level", "title", "count", "variants")
        },
        "first_seen": history.first_seen,
        "last_seen": history.last_seen,
        "trend": history.trend(now),
        "muted_until": muted_until,
        **(asdict(tally.sample) if tally.sample else {}),
    }
