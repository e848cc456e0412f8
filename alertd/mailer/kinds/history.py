"""What has happened lately, whoever was told: noting it, listing it, and muting it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from alertd.config import Config
from alertd.errors import UsageError
from alertd.mailer.kinds import succession
from alertd.model import KindCount, Nature
from alertd.state import kinds
from alertd.state.kinds import History
from alertd.state.store import Transaction
from alertd.text import quoted

HOURS = 24  # of a trend
_QUIET = 7 * 86400  # after so long without it, a kind is back


@dataclass(frozen=True)
class Recent:
    history: History
    trend: list[int]  # its events in each of the last hours
    muted_until: float | None


def note(tx: Transaction, found: Iterable[KindCount], now: float) -> list[KindCount]:
    """Returns them, with those that are back marked as such."""
    noted, grown = [], set()
    for kind in found:
        if kind.events:
            kind, is_first = _note(tx, kind, now)
            grown |= {kind.source} if is_first else set()
        noted.append(kind)
    for source in grown:
        kinds.prune(tx, source, now)
    return noted


def _note(tx: Transaction, kind: KindCount, now: float) -> tuple[KindCount, bool]:
    """Also whether it is the first of its kind."""
    if not kinds.history(tx, kind.id):
        kind = succession.under_known_id(tx, kind, now)
    # All the reports of a job have one history.
    its = replace(kind, id=kind.family) if kind.nature is Nature.REPORT else kind
    hour = int(now // 3600)
    if not (old := kinds.history(tx, its.id)):
        kinds.keep(tx, History(its, now, now, {hour: kind.count}))
        return kind, True
    recent = {each: count for each, count in old.by_hour.items() if each > hour - HOURS}
    recent[hour] = recent.get(hour, 0) + kind.count
    kinds.keep(tx, History(old.kind.plus(its), old.first_seen, now, recent))
    is_back = kind.nature is Nature.ERROR and now - old.last_seen >= _QUIET
    return replace(kind, quiet_for=now - old.last_seen) if is_back else kind, False


def recent(tx: Transaction, config: Config, which: str | None, now: float) -> list[Recent]:
    """The latest first. `which` names a kind or sources, as a person would."""
    histories, mutes, hour = kinds.histories(tx), kinds.mutes(tx, now), int(now // 3600)
    targets = _targets(which, config, histories) if which else None
    return [
        Recent(
            each,
            [each.by_hour.get(hour - ago, 0) for ago in reversed(range(HOURS))],
            max(mutes.get(each.kind.family, 0), mutes.get(each.kind.source, 0)) or None,
        )
        for each in histories
        if each.kind.nature is not Nature.CLEARED
        and (targets is None or each.kind.family in targets or each.kind.source in targets)
    ]


def mute(tx: Transaction, config: Config, which: str, until: float, now: float) -> list[str]:
    """Returns what it has muted, in words."""
    targets = _targets(which, config, kinds.histories(tx))
    for target in targets:
        kinds.mute(tx, target, until, now)
    return list(targets.values())


def unmute(tx: Transaction, config: Config, which: str | None, now: float) -> int:
    """Without `which`, all. Returns how many mutes it has ended."""
    ending = set(kinds.mutes(tx, now))
    if which:
        ending &= _targets(which, config, kinds.histories(tx)).keys()
    for target in ending:
        kinds.mute(tx, target, now, now)
    return len(ending)


def _targets(which: str, config: Config, histories: Sequence[History]) -> dict[str, str]:
    """What the state calls them, and what a person does."""
    if sources := config.sources_called(which):
        return {source: source for source in sources}
    found = {
        each.kind.family: each.kind.title
        for each in histories
        if len(which) >= 4 and each.kind.short_id.startswith(which.lower())
    }
    if len(found) > 1:
        raise UsageError("several kinds begin like that", "Give the whole id.")
    if not found:
        raise UsageError(
            f"{quoted(which)} is no kind that `alertd alerts` lists, and none of the sources "
            f"{', '.join(config.sources)}"
        )
    return found
