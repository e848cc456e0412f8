"""Sharing a mail's room among the kinds that it counts."""

import html
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from enum import IntEnum, auto
from itertools import chain, zip_longest
from typing import TypeVar

from alertd.display import clip
from alertd.levels import Level
from alertd.mailer.delivery.chat import Layout
from alertd.model import SUMMARY, VALUES_IN_LIST, Listed, Mail, Nature, SourceName, Unlisted
from alertd.state.counts import Waiting

T = TypeVar("T")

DETAILED = 8  # entries of a mail that have their sample
# Bytes of a mail for the titles in its list. The rest is for samples, which shrink to fit.
_LIST_ROOM = 70_000
_CHAT_FOOTER = 250  # bytes
_CHAT_HEADLINE = 70  # bytes for what follows a title in a chat's list
_LONG_LIST = 20  # entries, past which look-alikes are folded
_MANY_ALIKE = 8
_MOST_WORDS = 40  # of a title that has look-alikes

Group = list[Listed]  # entries that are named together or not at all


class _Need(IntEnum):
    """How much an entry needs action now, from the most to the least. A mail lists by this."""

    OPEN_INCIDENT = auto()
    NEWS = auto()  # a new error, or a condition that still holds
    ENDED_INCIDENT = auto()  # before the repeats, since its mail is in the incident's thread
    REPEAT = auto()
    INFORMATION = auto()  # a job's output, or a summary
    CLEARED = auto()
    PAST = auto()  # resolved, or part of an incident that has ended


def write(
    chosen: Sequence[Waiting],
    fetch: Callable[[Waiting], Listed],
    message_id: str,
    now: float,
    *,
    host: str,
    chat: Layout | None = None,
) -> Mail:
    """Builds a mail that names as many of the chosen kinds as fit, and counts the rest.

    What most needs action comes first. `fetch` gives a kind's full entry, and `host` is this one's
    name. `chat` is given if the mail is for one.
    """
    entries = (
        replace(fetch(each), is_counted=not each.total, incident=each.incident)
        for each in sorted(chosen, key=_since)
    )
    ranked = _ranked(related(entries))
    alike = _look_alikes(ranked) if len(ranked) > _LONG_LIST and not chat else {}
    firsts = {group[0].kind.source: group for group in reversed(ranked)}  # every source has one
    # Room goes first to the best group of each source, and last to look-alikes.
    by_claim = sorted(
        ranked, key=lambda g: (g is not firsts[g[0].kind.source], g[0].kind.id in alike)
    )
    named = set[str]()
    room = chat.body_room - _CHAT_FOOTER if chat else _LIST_ROOM
    for group in by_claim:
        room -= sum(_chat_size(e, chat) if chat else _size(e, alike.get(e.kind.id)) for e in group)
        if room < 0 and named:
            break
        named.update(entry.kind.id for entry in group)
    listed = [entry for entry in chain(*ranked) if entry.kind.id in named]
    kinds, events = Counter[SourceName](), Counter[SourceName]()
    for each in chosen:
        if each.id not in named and each.total:
            kinds[each.source] += each.nature.is_event
            events[each.source] += each.events
    unlisted = tuple(Unlisted(source, kinds[source], events[source]) for source in +kinds)
    return Mail(message_id, now, tuple(_arranged(listed, alike)), unlisted, host=host)


def _since(each: Waiting) -> float:
    return each.since


def related(entries: Iterable[Listed]) -> list[Group]:
    """Groups the entries that say how one thing stands, such as an alarm and its all-clear.

    They stay in their order, since the last is what holds. Any other entry is a group by itself.
    """
    groups = defaultdict[object, Group](list)
    for entry in entries:
        kind = entry.kind
        groups[(kind.family, kind.host) if kind.nature.is_state else kind.id].append(entry)
    return list(groups.values())


def _ranked(groups: Sequence[Group]) -> list[Group]:
    """The groups in the order in which a mail lists them, the most important first.

    Within a tier the sources alternate, and each gives its most frequent and its rarest.
    """
    tiers = defaultdict[tuple[int, ...], dict[str, list[Group]]](lambda: defaultdict(list))
    ended = {e.kind.family for e in chain(*groups) if e.kind.is_head and e.kind.is_all_clear}
    for group in groups:
        tiers[_tier(group[-1], ended)][group[0].kind.source].append(group)
    return [
        group
        for _, by_source in sorted(tiers.items())
        for group in _interleaved(*map(_from_both_ends, by_source.values()))
    ]


def _tier(entry: Listed, ended: Collection[str] = ()) -> tuple[int, ...]:
    """An entry's sort key: its need for action, then the severe, the fresh and the urgent.

    `ended` has the ids of the incidents that the same mail clears.
    """
    kind = entry.kind
    is_reminder = kind.nature is Nature.REMINDER
    is_urgent = kind.is_urgent or kind.is_regression or kind.nature in (Nature.ALARM, Nature.NOTICE)
    return _need(entry, ended), -kind.severity, is_reminder, entry.is_counted, not is_urgent


def _need(entry: Listed, ended: Collection[str]) -> _Need:
    """How much an entry needs action now, if its mail clears the incidents in `ended`."""
    kind = entry.kind
    if kind.is_head:
        return _Need.ENDED_INCIDENT if kind.is_all_clear else _Need.OPEN_INCIDENT
    if kind.is_all_clear:
        return _Need.CLEARED
    if entry.is_resolved or entry.incident in ended:
        return _Need.PAST
    if kind.nature in (Nature.NOTICE, Nature.REPORT) and kind.severity < Level.WARNING:
        return _Need.INFORMATION
    is_repeat = entry.mailed_at is not None and not kind.nature.is_state
    return _Need.REPEAT if is_repeat else _Need.NEWS


def _from_both_ends(groups: list[Group]) -> list[Group]:
    """The groups in an order that alternates between the most frequent and the rarest."""

    def count(group: Group) -> int:  # an overflow is to be seen, but is no news to lead with
        kind = group[0].kind
        return 0 if kind.nature is Nature.OVERFLOW else kind.count

    rarest, frequent = sorted(groups, key=count), sorted(groups, key=count, reverse=True)
    # That end leads which stands out more: a rare error in a flood, or a flood among rare errors.
    least, usual, most = (max(count(rarest[n]), 1) for n in (0, len(groups) // 2, -1))
    ends = (rarest, frequent) if usual / least > most / usual else (frequent, rarest)
    return list({group[0].kind.id: group for group in _interleaved(*ends)}.values())


def _interleaved(*queues: list[T]) -> Iterator[T]:
    """Yields the first item of each list, then the second of each, and so on."""
    return (each for row in zip_longest(*queues) for each in row if each is not None)


def _look_alikes(ranked: Sequence[Group]) -> dict[str, tuple[str, str]]:
    """Finds the kinds whose title is like an earlier one's, but for numbers and one word.

    It maps the id of each to the earlier kind's id, and the words in which its own title differs.
    """

    def keys(entry: Listed) -> list[object]:
        """A hash of the entry's title for each word that could be left out of it."""
        kind, words = entry.kind, re.sub(r"\d+", "", entry.kind.title).split(" ")
        about = (kind.source, kind.nature, _tier(entry), entry.incident, len(str(kind.count)))
        places = range(len(words)) if 1 < len(words) <= _MOST_WORDS else ()
        return [hash((about, n, *words[:n], *words[n + 1 :])) for n in places]

    singles = [
        (group[0], keys(group[0])) for group in ranked if not (group[1:] or group[0].kind.is_whole)
    ]
    sizes = Counter(key for _, hashes in singles for key in hashes)
    firsts: dict[object, Listed] = {}
    alike = {}
    for entry, hashes in singles:
        key = max(hashes, key=sizes.__getitem__, default=None)  # that most titles share
        if sizes[key] >= _MANY_ALIKE:
            first = firsts.setdefault(key, entry).kind
            pairs = zip(entry.kind.title.split(" "), first.title.split(" "), strict=True)
            if first is not entry.kind:
                own = " ".join(word for word, other in pairs if word != other)
                alike[entry.kind.id] = first.id, clip(own, 80) or entry.kind.short_id
    return alike


def _size(entry: Listed, like: tuple[str, str] | None) -> int:
    """The most bytes that an entry can take in a mail's list.

    `like` is given for a look-alike, of which only the differing words are shown. At worst every
    byte is escaped to three, in both text and HTML; then comes the markup.
    """
    if like:
        return 6 * len(like[1].encode()) + 30
    text = entry.kind.sample.message if entry.kind.is_whole and entry.kind.sample else ""
    whole = 2_500 + 1.4 * len((text + html.escape(text)).encode()) if text else 0  # in base64
    line = entry.kind.title + entry.kind.named_values(VALUES_IN_LIST)
    return 6 * len(line.encode()) + 2 * len(entry.kind.source) + 290 + int(whole)


def _chat_size(entry: Listed, chat: Layout) -> int:
    """The most bytes that an entry can take in a chat's list, with any text that it shows."""
    kind, markup = entry.kind, chat.body_markup
    lines = [f"{kind.title} {kind.named_values(VALUES_IN_LIST)}"]
    if kind.sample and (kind.is_head or kind.source == SUMMARY):
        lines += kind.sample.message.split("\n")
    return len(markup.newline.join(map(markup.text, lines)).encode()) + _CHAT_HEADLINE


def _arranged(listed: Sequence[Listed], alike: dict[str, tuple[str, str]]) -> Iterator[Listed]:
    """Yields the entries in their final order, each followed by its look-alikes.

    Only reports, summaries, incidents' heads and the first few keep their samples.
    """
    followers = defaultdict[str, list[Listed]](list)
    for entry in (entry for entry in listed if entry.kind.id in alike):
        first, words = alike[entry.kind.id]
        followers[first].append(replace(_bare(entry), differs_in=words))
    for number, entry in enumerate(entry for entry in listed if entry.kind.id not in alike):
        has_sample = number < DETAILED or entry.kind.is_whole or entry.kind.is_head
        yield entry if has_sample else _bare(entry)
        yield from followers[entry.kind.id]


def _bare(entry: Listed) -> Listed:
    """The entry without its sample and its variants."""
    return replace(entry, kind=replace(entry.kind, sample=None, variants=()))
