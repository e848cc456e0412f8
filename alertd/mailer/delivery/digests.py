"""What the next mail to an address carries: a new kind, repeats that are due, or a digest."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from alertd.model import Listed, Mail, Nature, SourceName, Unlisted
from alertd.state.counts import Waiting

LONGEST_HOLD = 5.0  # seconds for a source to read its backlog before budget is spent on it
DETAILED = 8  # entries of a mail that have their sample
_GROWTH = 100  # a repeat that has grown this many times over does not wait for repeat_after
# Bytes of a mail for the titles in its list. The rest is for samples, which shrink to fit.
_LIST_ROOM = 70_000


def is_news(each: Waiting) -> bool:
    return each.mailed_at is None


def due_at(each: Waiting, repeat_after: float, now: float) -> float:
    """When it is to be mailed: a new kind at once, a repeat after a while."""
    # Times that lie too far ahead were taken before the clock was set back.
    held = each.hold_until if each.hold_until <= now + LONGEST_HOLD else 0
    held = max(held, each.muted_until)
    if each.mailed_at is None or each.mailed_at > now or each.since < each.muted_until:
        return held
    if each.mailed_count + each.total >= _GROWTH * each.mailed_count:
        return held
    return max(held, each.mailed_at + repeat_after)


def choose(
    waiting: Sequence[Waiting], at_hand: int, repeat_after: float, now: float
) -> list[Waiting]:
    """The kinds for the next mail, most important first. Empty if none is to go now."""
    due = [each for each in waiting if due_at(each, repeat_after, now) <= now]
    news = [each for each in due if is_news(each)]
    repeats = [each for each in due if not is_news(each)]
    if not due or not at_hand:
        return []
    if len(news) + bool(repeats) > at_hand:
        free = [each for each in waiting if due_at(each, 0, now) <= now]
        return sorted(free, key=importance)
    return [min(news, key=_turn)] if news else sorted(repeats, key=importance)


def importance(each: Waiting) -> tuple[float, ...]:
    """Notices and alarms as they happened, then the new, the severe and the rare."""
    if each.nature.is_state:
        return (0, each.since)
    if each.nature is Nature.OVERFLOW:
        return (1, -each.severity)
    return (2 if is_news(each) else 3, -each.severity, each.total, each.since)


def _turn(each: Waiting) -> tuple[float, ...]:
    return (0, each.since) if each.nature.is_state else (1, -each.severity, each.since)


def write(
    chosen: Sequence[Waiting], fetch: Callable[[Waiting], Listed], message_id: str, now: float
) -> Mail:
    """Lists as many of the kinds as a mail has room for, in order, and counts the rest."""
    entries: list[Listed] = []
    room = _LIST_ROOM
    for each in chosen:
        entry = fetch(each)
        # At worst every byte is escaped to three, in both text and HTML; then the markup.
        room -= 6 * len(entry.kind.title.encode()) + 2 * len(each.source) + 290
        if room < 0:
            break
        if len(entries) >= DETAILED:
            entry = replace(entry, kind=replace(entry.kind, sample=None, variants=()))
        entries.append(entry)
    kinds, events = Counter[SourceName](), Counter[SourceName]()
    for each in chosen[len(entries) :]:
        kinds[each.source] += 1
        events[each.source] += each.events
    unlisted = tuple(Unlisted(source, kinds[source], events[source]) for source in kinds)
    return Mail(message_id, now, tuple(entries), unlisted)
