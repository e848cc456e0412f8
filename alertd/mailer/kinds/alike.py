"""Sorting a batch of events into those that are alike, quickly."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from operator import attrgetter

from alertd.display import to_text
from alertd.mailer.kinds import grouping
from alertd.mailer.kinds.grouping.shortcuts import Shortcuts
from alertd.mailer.kinds.messages import as_read, whole_text
from alertd.model import Event

_LONGEST_KEPT = 300  # characters of a shape; of a longer one, a checksum will do
_EXTRAS = ("variables", "traces", "codes", "group")


def sort(source: str, events: Sequence[Event]) -> dict[object, list[Event]]:
    """Sorts events into lists of those that have the same level and the same `traits_of`."""
    alike: dict[object, list[Event]] = defaultdict(list)
    keys = zip(map(attrgetter("level"), events), _keys(source, events), strict=True)
    for key, event in zip(keys, events, strict=True):
        alike[key].append(event)
    return alike


def traits_of(event: Event) -> tuple[str, ...]:
    """The texts that make an event's kind: its `group` values, or else its shape and its codes."""
    return _group_values(event) or (_shape(whole_text(event)), *_codes(event))


def by_the_rules(message: str) -> str:
    """The shape of a message with its codes, by the full rules. A long one becomes a checksum."""
    read = as_read(Event(message))
    shape = "\0".join([_shape(read.message), *_codes(read)])
    return shape if len(shape) < _LONGEST_KEPT else grouping.kind_id(shape)


def _keys(source: str, events: Sequence[Event]) -> Sequence[object]:
    """A key for each event, which is equal for those with the same traits.

    It uses the shortcuts.
    """
    messages = list(map(attrgetter("message"), events))
    has_extras = any(any(map(attrgetter(name), events)) for name in _EXTRAS)
    if not has_extras and set(map(type, messages)) == {str}:
        return _shortcuts(source).shapes(messages)
    shapes = iter(_shortcuts(source).shapes(list(_texts(events))))
    return [_group_values(event) or (next(shapes), *_codes(event)) for event in events]


def _texts(events: Sequence[Event]) -> Iterator[str]:
    """Yields the whole text of each event that has no `group` values."""
    for event in events:
        if not event.group:
            is_plain = type(event.message) is str and not (event.variables or event.traces)
            yield event.message if is_plain else whole_text(event)


@lru_cache(maxsize=4)
def _shortcuts(source: str) -> Shortcuts:
    """A source's templates for quick grouping, which are kept for the last few sources.

    Each source has its own, since each is counted on a thread of its own.
    """
    return Shortcuts(by_the_rules)


def _group_values(event: Event) -> tuple[str, ...]:
    return tuple(map(to_text, event.group))


def _codes(event: Event) -> list[str]:
    return [to_text(code) for _, code in event.codes]


def _shape(text: str) -> str:
    """A text's shape by the rules of grouping. Should they fail, the text without its digits."""
    try:
        return grouping.shape(text)
    except Exception:
        return re.sub(r"\d+", "", text)
