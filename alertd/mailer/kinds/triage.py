"""What a person does about kinds and sources: resolving, muting and ignoring them."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from alertd.config import Config
from alertd.display import quoted
from alertd.errors import UsageError
from alertd.mailer.kinds.history import is_alarm
from alertd.model import family_of, short_id
from alertd.state import aliases, counts, kinds, mutes, outbox, summaries
from alertd.state.kinds import KindRow
from alertd.state.store import Transaction

_SHORTEST_ID = 4


def targets(tx: Transaction, which: str, config: Config, ids: Collection[str]) -> list[str]:
    """The sources that a person means, or the one family among those of `ids`.

    The id in an earlier mail still serves after its kind has become one with another.
    """
    if sources := config.sources_called(which):
        return list(sources)
    begun = which.lower() if len(which) >= _SHORTEST_ID else None
    found = {family_of(each) for each in ids if begun and short_id(each).startswith(begun)}
    if begun and not found:
        former = aliases.everything(tx).items()
        found = {family_of(now) for was, now in former if short_id(was).startswith(begun)}
        found &= set(map(family_of, ids))
    if len(found) > 1:
        raise UsageError("several kinds begin like that", "Give the whole id.")
    if not found:
        raise UsageError(
            f"{quoted(which)} is no kind that `alertd alerts` lists, and none of the sources "
            f"{', '.join(config.sources)}"
        )
    return list(found)


def lines_of(tx: Transaction, config: Config, which: str | None) -> list[KindRow]:
    """Without `which`, all. An alarm's clearing is no kind to a person."""
    lines = [line for line in kinds.all_rows(tx) if not line.id.endswith("/cleared")]
    if not which:
        return lines
    if any(line.source == which for line in lines):  # it may have left the config
        return [line for line in lines if line.source == which]
    chosen = targets(tx, which, config, [line.id for line in lines])
    return [line for line in lines if line.source in chosen or family_of(line.id) in chosen]


def resolve(tx: Transaction, config: Config, which: str | None, when: float) -> list[str]:
    """Returns the ids of those that were not resolved yet."""
    lines = lines_of(tx, config, which)
    if which and lines and all(is_alarm(line.source) for line in lines):
        raise UsageError("an alarm is resolved when it clears", "Until then, you can mute it.")
    errors = (line for line in lines if not (line.is_quiet or is_alarm(line.source)))
    ids = [line.id for line in errors if not line.resolved_at]
    kinds.resolve(tx, ids, when)
    return ids


def mute(tx: Transaction, config: Config, which: str, until: float, now: float) -> list[str]:
    """Returns what it has muted, in words."""
    named = _named(tx, config, which)
    for target in named:
        mutes.unignore(tx, target)  # or nothing would be mailed when it ends
        mutes.mute(tx, target, until, now)
    return list(named.values())


def ignore(tx: Transaction, config: Config, which: str) -> list[str]:
    """Returns what it has ignored, in words."""
    named = _named(tx, config, which)
    for target in named:
        mutes.ignore(tx, target)
        counts.drop(tx, target)
        summaries.drop(tx, target)
        for address, mail, *_ in outbox.everything(tx):
            if not mail.unlisted and all(entry.kind.is_of(target) for entry in mail.entries):
                outbox.remove(tx, address, mail)
    return list(named.values())


class Unmuted(NamedTuple):
    """What `unmute` has done."""

    ended: int  # mutes and ignores
    made_loud: list[str]  # the titles of the quiet kinds that are errors from now on


def unmute(tx: Transaction, config: Config, which: str | None, now: float) -> Unmuted:
    """Ends mutes and ignores: without `which`, all. A quiet kind that is named becomes an error."""
    muted = mutes.muted(tx, now)
    ending, quiet = muted.keys() | mutes.ignored(tx), []
    if which:
        lines = {family_of(line.id): line for line in kinds.all_rows(tx)}
        chosen = targets(tx, which, config, [*ending, *lines])
        line, is_silenced = lines.get(chosen[0]), chosen[0] in ending
        if line and line.source in ending and not is_silenced:
            raise UsageError(
                f"all of {line.source} is muted or ignored", f"Run `alertd unmute {line.source}`."
            )
        # Of a kind that has errors too, it is their mute that is meant.
        if line and (line.is_quiet or (line.quiet and not is_silenced)):
            kinds.make_loud(tx, chosen[0], line.source)
            quiet = [line.id]
        ending &= set(chosen)
    for target in ending:
        mutes.unignore(tx, target)
        if target in muted:
            mutes.mute(tx, target, now, now)
    return Unmuted(len(ending), list(titles(tx, quiet).values()))


def titles(tx: Transaction, ids: Sequence[str]) -> dict[str, str]:
    """By their families."""
    return {each.kind.family: each.kind.title for each in kinds.histories(tx, ids)}


def _named(tx: Transaction, config: Config, which: str) -> dict[str, str]:
    """What the state calls them, and what a person does."""
    if sources := config.sources_called(which):
        return {source: source for source in sources}
    lines = lines_of(tx, config, which)
    return {which: which} if lines[0].source == which else titles(tx, [lines[0].id])
