"""How like a kind of today's rules is to one that earlier rules have made.

All that is left of the earlier kind is a masked sample. Both samples are put through today's rules,
and the old one is also tried without what today's reading would have split off.
"""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from alertd.display import CUT
from alertd.mailer.kinds import grouping
from alertd.mailer.kinds.grouping import bugs
from alertd.mailer.kinds.masking import MASK, shown
from alertd.mailer.kinds.messages import as_read, message_of
from alertd.model import Event, KindCount, Sample
from alertd.systemd.naming import without_serial
from alertd.text.parts import parts_of
from alertd.text.traces.exceptions import type_in

_FRAMES = 4  # that are compared, since a sample may have lost some
_LONGEST_LEAD = 3  # words before a message, such as a logger's name
_LONGEST_START = 30  # words before a mask
_OF_THE_JOURNAL = ("journal", "process")  # whose lines did not have their own levels
_LETTERS = re.compile(r"[^\W\d_]+")
# Where a message's context or its further lines begin: `Payment failed {"order": 7}`.
_CONTEXT = re.compile(r'\n| (?:\{|\["|\w+=)')
# What a format that was not known left before a message, up to its level: `shop@shop FEHLER: `.
_PREFIX = re.compile(r"^(?:\S++ ++){0,6}?(?:\[[A-Z]++\]|[A-Z]{4,}+:) ++")


class Likeness(IntEnum):
    NONE = 0
    PARTLY = 1  # one has lines, a context or a masked passage that the other has not
    MOSTLY = 2  # as far as the old sample shows
    SAME = 3  # today's rules make them one kind


class _Reading(NamedTuple):
    """One way to understand a sample."""

    text: str  # its message and traces, masked by today's rules
    level: str
    fields: dict[str, str]
    lead: str = ""  # the words that have been taken from its start


class Portrait:
    """What is compared of one kind."""

    def __init__(self, kind: KindCount) -> None:
        self.kind = kind
        self.death = _death(kind)
        self._sample = kind.sample or Sample("")
        fields = dict(self._sample.fields)
        self._traces = [value for value in fields.values() if parts_of(f"\n{value}").has_trace]
        self.stored = _Reading(self._whole(self._sample.message), kind.level, fields)
        self.has_trace = parts_of(self.stored.text).has_trace

    def readings(self) -> Iterator[_Reading]:
        """Its sample as it is stored, as it would be read today, and both without a lead."""
        event, stored = _reread(self._sample.message), self.stored
        codes = {name: str(value) for name, value in event.codes}
        reread = _Reading(stored.text, event.level or stored.level, stored.fields | codes)
        if (message := message_of(event)) != self._sample.message:
            reread = reread._replace(text=self._whole(message))
        for reading in [stored] if reread == stored else [stored, reread]:
            yield reading
            words = [] if self.has_trace else reading.text.split(" ", _LONGEST_LEAD)
            for n in range(1, len(words)):
                yield reading._replace(text=" ".join(words[n:]), lead=" ".join(words[:n]))

    def keys_as_old(self) -> set[str]:
        """Checksums, of which any new kind that is like this one has one in `keys_as_new`."""
        keys = self._keys()
        for text in {reading.text for reading in self.readings()}:
            keys |= set(map(_gist, {text, _without_context(text), _without_prefix(text)}))
            if MASK in (first := _first_line(text)):
                keys.add(" ".join(_LETTERS.findall(first.partition(MASK)[0])[:_LONGEST_START]))
        return _checksums(keys)

    def keys_as_new(self) -> set[str]:
        text, first = self.stored.text, _first_line(self.stored.text)
        words = _LETTERS.findall(first)[:_LONGEST_START]
        starts = (" ".join(words[: n + 1]) for n in range(len(words)))
        return _checksums({*self._keys(), *map(_gist, {text, _main_line(text)}), *starts})

    def _keys(self) -> set[str]:
        return {self.death, _title(self.kind) if self.has_trace else ""}

    def _whole(self, message: str) -> str:
        return shown("\n".join([message, *self._traces]))


def likeness(old: Portrait, new: Portrait) -> Likeness:
    """How like two kinds of one source are, by the reading of the old one that fits best."""
    if _host(old.kind) not in ("", _host(new.kind)) or _part(old.kind) != _part(new.kind):
        return Likeness.NONE
    if new.kind.told_by is None:
        return Likeness.SAME if new.death and old.death == new.death else Likeness.NONE
    if old.death:
        return Likeness.NONE
    return max(_likeness(reading, old.kind, new) for reading in old.readings())


def _reread(text: str) -> Event:
    """The event that today's reading makes of a text."""
    return as_read(Event(text))


def _death(kind: KindCount) -> str:
    """Which unit or process has failed, how, and of which exception. Empty for any other kind."""
    fields = dict(kind.sample.fields) if kind.sample else {}
    is_death = kind.is_urgent or "Last output" in fields
    if not is_death or kind.source.section not in _OF_THE_JOURNAL:
        return ""
    who, _, how = kind.title.partition(": ")[0].partition(" ")
    return f"{without_serial(who)} {how} {type_in(fields.get('Last output', ''))}"


def _likeness(was: _Reading, old: KindCount, new: Portrait) -> Likeness:
    now, codes = new.stored, new.kind.told_by or ()
    has_same_level = was.level == now.level or not (was.level and now.level)
    if not (has_same_level or new.has_trace or old.source.section in _OF_THE_JOURNAL):
        return Likeness.NONE
    if not _has_same_codes(was, now, codes):
        return Likeness.NONE
    if _gist(was.text) == _gist(now.text) and _has_same_places(was.text, now.text):
        is_same = has_same_level and _is_surely_same(was, now, codes)
        return Likeness.SAME if is_same else Likeness.MOSTLY
    if parts_of(was.text).has_trace:  # which may be put into words in another way now
        is_like = _title(old) == _title(new.kind) and _has_same_places(was.text, now.text)
    else:
        is_like = _is_part(was.text, now.text)
    return Likeness.PARTLY if is_like else Likeness.NONE


def _has_same_codes(was: _Reading, now: _Reading, codes: Sequence[str]) -> bool:
    """Whether no code differs, and any lead is what the new kind has as codes."""
    if any(shown(was.fields[name]) != now.fields.get(name) for name in codes if name in was.fields):
        return False
    values = [now.fields[name] for name in codes if name in now.fields]
    known = _LETTERS.findall(" ".join([*values, now.level, now.level.upper()]))
    is_split_off = any(value in was.lead for value in values)
    return not was.lead or (is_split_off and set(_LETTERS.findall(was.lead)) <= set(known))


def _is_surely_same(was: _Reading, now: _Reading, codes: Sequence[str]) -> bool:
    """Whether two samples are whole and of one shape, with no field that may tell them apart."""
    has_all_codes = all(n in was.fields or now.fields.get(n, "") in was.lead for n in codes)
    others = ((value, now.fields.get(name, "")) for name, value in was.fields.items())
    return (
        has_all_codes
        and CUT not in was.text + now.text
        and grouping.shape(was.text) == grouping.shape(now.text)
        and all(_gist(value) == _gist(other) for value, other in others)
    )


def _is_part(was: str, now: str) -> bool:
    """Whether a text without a trace differs from a new one only in how much of it is shown."""
    is_main_line = _gist(was) == _gist(_main_line(now))
    if parts_of(now).has_trace:
        # A logger's words, such as "request failed", say nothing of the bug.
        return is_main_line and bool(type_in(was))
    if is_main_line or _gist(now) in (_gist(_without_context(was)), _gist(_without_prefix(was))):
        return True
    return MASK in was and _fills_masks(was, now)


def _fills_masks(was: str, now: str) -> bool:
    """Whether a text has the words of an earlier one, with any others where that was masked."""
    first, *middle, last = (_spaced(passage) for passage in was.split(MASK))
    text = _spaced(now)
    if not text.startswith(first):
        return False
    rest = text[len(first) :]
    for passage in middle:
        if passage not in rest:
            return False
        rest = rest[rest.index(passage) + len(passage) :]
    return rest.endswith(last)


def _has_same_places(was: str, now: str) -> bool:
    """Whether two texts have the same frames of the application, as far as they still have them."""
    old, new = bugs.places(parts_of(was)), bugs.places(parts_of(now))
    if CUT in was:
        return set(old[:_FRAMES]) <= set(new)
    return old[:_FRAMES] == new[:_FRAMES] if CUT in now else old == new


def _gist(text: str) -> str:
    """A text's shape, less its frames, and less its punctuation, which masking may have taken."""
    if (parts := parts_of(text)).has_trace:
        thrown = parts.thrown[0]
        own = [frame for frame in thrown.frames if frame.is_own]  # a new sample has only these
        shape = bugs.what(parts._replace(thrown=[thrown._replace(frames=own or thrown.frames)]))
    else:
        shape = grouping.shape(text)
    return " ".join(re.findall(r"\w+", shape))


def _checksums(keys: set[str]) -> set[str]:
    return {grouping.kind_id(key)[:12] for key in keys if key}


def _spaced(text: str) -> str:
    return "".join(f" {word} " for word in _LETTERS.findall(text))


def _title(kind: KindCount) -> str:
    return _gist(kind.title)


def _first_line(text: str) -> str:
    return text.partition("\n")[0]


def _main_line(text: str) -> str:
    """The line that names a text's exception, or else its first."""
    parts = parts_of(text)
    name = parts.thrown[0].type if parts.has_trace else ""
    lines = (line.text for line in parts.lines if line.role == "prose" and name in line.text)
    return next(lines, "")


def _without_prefix(text: str) -> str:
    return _PREFIX.sub("", text)


def _without_context(text: str) -> str:
    return _CONTEXT.split(text, maxsplit=1)[0]


def _host(kind: KindCount) -> str:
    return kind.place.partition(" on ")[2]


def _part(kind: KindCount) -> str:
    """What follows the family in its id: the host whose state it was moved from."""
    return kind.id.partition("/")[2]
