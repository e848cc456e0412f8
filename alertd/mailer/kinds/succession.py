"""A kind that was known under earlier rules keeps its id, and so its mute, thread and mailings.

All that is left of it is a masked sample, so it is compared with the sample of a kind that is new.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from alertd.display import CUT
from alertd.logs.events import event_of
from alertd.logs.heads import head_of
from alertd.mailer.kinds import grouping
from alertd.mailer.kinds.grouping import bugs
from alertd.mailer.kinds.masking import shown
from alertd.mailer.kinds.messages import message_of
from alertd.model import Event, KindCount, Nature
from alertd.state import aliases, kinds, mutes
from alertd.state.store import Transaction
from alertd.text.parts import parts_of

_FRAMES = 4  # that are compared, since a sample may have lost some
_OF_THE_JOURNAL = ("journal", "process")  # whose lines did not have their own levels


def known(tx: Transaction, kind: KindCount, now: float) -> KindCount:
    """The count, under the id by which its kind is known."""
    if not kind.events or kinds.history(tx, kind.id):
        return kind
    return replace(kind, id=known_id(tx, kind, now) or kind.id)


def known_id(tx: Transaction, kind: KindCount, now: float) -> str | None:
    """The id that earlier rules gave to a kind that has no history."""
    if kind.told_by is None or kind.nature is not Nature.ERROR:
        return None
    if known := aliases.target_of(tx, kind.id):
        return known
    if not kinds.has_earlier(tx, kind.source):
        return None
    for old in kinds.earlier(tx, kind.source, likeness=""):
        kinds.note_likeness(tx, old.id, _likeness(old))
    alike = [old for old in kinds.earlier(tx, kind.source, _likeness(kind)) if _is_same(old, kind)]
    if not alike:
        return None
    muted = mutes.muted(tx, now)
    # A sample that has lost frames fits several bugs, so it is left for those that fit no better.
    alike.sort(key=lambda old: -muted.get(old.family, 0))
    known = max(alike, key=lambda old: (old.family in muted, len(_places(old)))).id
    aliases.add(tx, kind.id, kind.source, known)
    kinds.settle(tx, known)
    return known


def _text(kind: KindCount) -> str:
    if not kind.sample:
        return ""
    text = kind.sample.message
    if kind.source.section in _OF_THE_JOURNAL:
        text = message_of(event_of(head_of(text.partition("\n")[0]), text)[0])
    traces = (value for _, value in kind.sample.fields if parts_of(f"\n{value}").has_trace)
    return shown("\n".join([message_of(Event(text)), *traces]))  # by today's masking too


def _likeness(kind: KindCount) -> str:
    if (trace := parts_of(text := _text(kind))).has_trace:
        thrown = trace.thrown[0]
        own = [frame for frame in thrown.frames if frame.is_own]  # a new sample has only these
        shape = bugs.what(trace._replace(thrown=[thrown._replace(frames=own or thrown.frames)]))
    else:
        shape = grouping.shape(text)
    return grouping.kind_id(*re.findall(r"\w+", shape))  # masking may have taken punctuation along


def _places(kind: KindCount) -> Sequence[str]:
    return bugs.places(parts_of(_text(kind)))


def _is_same(old: KindCount, new: KindCount) -> bool:
    was, now = (dict(each.sample.fields) if each.sample else {} for each in (old, new))
    return (
        (old.level == new.level or new.source.section in _OF_THE_JOURNAL)
        and old.place.partition(" on ")[2] in ("", new.place.partition(" on ")[2])
        and old.id.partition("/")[2] == new.id.partition("/")[2]
        and all(was[name] == now.get(name) for name in new.told_by or () if name in was)
        and _has_same_places(old, new)
    )


def _has_same_places(old: KindCount, new: KindCount) -> bool:
    """As far as their samples still have them."""
    was, now = _places(old), _places(new)
    if CUT in _text(old):
        return set(was[:_FRAMES]) <= set(now)
    return was[:_FRAMES] == now[:_FRAMES] if CUT in _text(new) else was == now
