"""How like a kind of today's rules is to one that earlier rules have made.

All that is left of the earlier kind is a masked sample. It may have kept a prefix or a wrapper that
is taken off today, or be only one piece of its entry. So two kinds are alike if the new one's entry
says all that the old sample says, and the old sample says what has gone wrong in the new one.
"""

import re
from collections.abc import Sequence
from enum import IntEnum
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from alertd.display import CUT
from alertd.mailer.kinds import grouping
from alertd.mailer.kinds.grouping import bugs
from alertd.mailer.kinds.masking import MASK, shown
from alertd.mailer.kinds.messages import as_read
from alertd.mailer.kinds.sightings import Sighting
from alertd.model import Event, KindCount, Sample
from alertd.systemd.naming import without_serial
from alertd.text.parts import Parts, parts_of
from alertd.text.traces.exceptions import Thrown, type_in

_FRAMES = 4  # that are compared, since a sample may have lost some
_EVERY_KIND = "*"  # a key, for a sample that has no words
_OF_THE_JOURNAL = ("journal", "process")  # whose lines did not have their own levels
_WORD = re.compile(r"[^\W\d_]+|\d+")
_LINE_NUMBER = re.compile(r":\d+$")  # which a logger's name used to keep


class Likeness(IntEnum):
    """How closely an earlier release's kind matches a new one, from not at all to the same."""

    NONE = 0
    PARTLY = 1  # one has a prefix, lines, a context or a masked passage that the other has not
    MOSTLY = 2  # as far as the old sample shows
    SAME = 3  # today's rules make them one kind


class _Reading(NamedTuple):
    """One way to read a kind's sample: its text, its level and its fields."""

    text: str  # its message and traces, masked by today's rules
    level: str
    fields: dict[str, str]


class ComparedKind:
    """A kind's sample and words, prepared for comparing an earlier kind with a new one."""

    def __init__(self, seen: Sighting) -> None:
        self.seen = seen
        self.kind = kind = seen.kind
        self.unit_failure = _unit_failure(kind)
        self._sample = kind.sample or Sample("")
        fields = dict(self._sample.fields)
        self._traces = [value for value in fields.values() if parts_of(f"\n{value}").has_trace]
        self.stored = _Reading(self._whole(self._sample.message), kind.level, fields)

    @cached_property
    def readings(self) -> list[_Reading]:
        """The kind's sample as it is stored, and as it would be read today if that differs."""
        event, stored = as_read(Event(self._sample.message)), self.stored
        codes = {name: str(value) for name, value in event.codes}
        reread = _Reading(self._whole(event.message), stored.level, stored.fields | codes)
        return [stored] if reread == stored else [stored, reread]

    @cached_property
    def _wordings(self) -> list[list[str]]:
        """The words of a new kind's event, as its source has it and as its sample shows it."""
        fields = "\n".join(self.stored.fields.values())
        texts = (self.seen.written, f"{fields}\n{self.stored.text}\n{fields}")
        return [_WORD.findall(text) for text in texts]

    def says(self, text: str) -> bool:
        """Whether this new kind's event has all the lasting words of an old sample's text.

        They have to be in the same order, unless the text has a trace.
        """
        words = _lasting_words(text)
        if not set(words).issubset(chain(*self._wordings)):
            return False
        return parts_of(text).has_trace or any(_is_in_order(words, each) for each in self._wordings)

    def keys_as_old(self) -> set[str]:
        """The words that a new kind needs in its `keys_as_new` to be like this earlier one."""
        if self.unit_failure:
            return {grouping.kind_id(self.unit_failure)}
        words = set.intersection(*(_key_words(each.text) for each in self.readings))
        return words or {_EVERY_KIND}

    def keys_as_new(self) -> set[str]:
        """All the words of this new kind's event, to compare with earlier kinds' `keys_as_old`."""
        return {grouping.kind_id(self.unit_failure), _EVERY_KIND, *chain(*self._wordings)}

    def _whole(self, message: str) -> str:
        """A message followed by the sample's traces, masked by today's rules."""
        return shown("\n".join([message, *self._traces]))


def likeness(old: ComparedKind, new: ComparedKind) -> Likeness:
    """How like two kinds of one source are, by the reading of the old one that fits best."""
    if _host(old.kind) not in ("", _host(new.kind)) or _moved_from(old.kind) != _moved_from(
        new.kind
    ):
        return Likeness.NONE
    if new.seen.code_names is None:
        return (
            Likeness.SAME
            if new.unit_failure and old.unit_failure == new.unit_failure
            else Likeness.NONE
        )
    if old.unit_failure:
        return Likeness.NONE
    return max(_likeness(reading, new) for reading in old.readings)


def _unit_failure(kind: KindCount) -> str:
    """Which unit or process a kind says has failed, how, and of which exception.

    It is empty for a kind that is no such failure.
    """
    fields = dict(kind.sample.fields) if kind.sample else {}
    is_failure = kind.is_urgent or "Last output" in fields
    if not is_failure or kind.source.section not in _OF_THE_JOURNAL:
        return ""
    who, _, how = kind.title.partition(": ")[0].partition(" ")
    return f"{without_serial(who)} {how} {type_in(fields.get('Last output', ''))}"


def _likeness(was: _Reading, new: ComparedKind) -> Likeness:
    """How like a new kind is to one reading of an earlier kind's sample."""
    now, codes = new.stored, new.seen.code_names or ()
    has_same_level = was.level == now.level or not (was.level and now.level)
    may_have_risen = parts_of(now.text).has_trace or new.kind.source.section in _OF_THE_JOURNAL
    if not (has_same_level or may_have_risen) or not _has_same_codes(was, now, codes):
        return Likeness.NONE
    if grouping.shape(was.text) == grouping.shape(now.text):
        is_same = has_same_level and _is_surely_same(was, now, codes)
        return Likeness.SAME if is_same else Likeness.MOSTLY
    if _runs_on(was.text, now.text):
        return Likeness.PARTLY
    is_part = new.says(was.text) and _names_failure(was, now.text)
    return Likeness.PARTLY if is_part else Likeness.NONE


def _has_same_codes(was: _Reading, now: _Reading, codes: Sequence[str]) -> bool:
    """Whether each code that the old sample has, as a field or in its text, is the new kind's."""
    old_words = set(_WORD.findall(was.text))
    lead = set(_lasting_words(was.text)).difference(_WORD.findall(now.text))
    for name in codes:
        value = now.fields.get(name, "")
        if name in was.fields:
            if value not in (old := shown(was.fields[name]), _LINE_NUMBER.sub("", old)):
                return False
        elif (words := set(_WORD.findall(value))) & lead and not words <= old_words:
            return False
    return True


def _is_surely_same(was: _Reading, now: _Reading, codes: Sequence[str]) -> bool:
    """Whether two samples of one shape are whole, with no field that may tell them apart."""
    others = ((value, now.fields.get(name, "")) for name, value in was.fields.items())
    return (
        all(name in was.fields for name in codes)
        and CUT not in was.text + now.text
        and all(_lasting_words(value) == _lasting_words(other) for value, other in others)
    )


def _runs_on(was: str, now: str) -> bool:
    """Whether an old text is a new one and then lines of other entries, which hold no trace."""
    start = "\n".join(was.split("\n")[: now.count("\n") + 1])
    has_all_frames = parts_of(start).frames == parts_of(was).frames
    return has_all_frames and grouping.shape(start) == grouping.shape(now)


def _names_failure(was: _Reading, now: str) -> bool:
    """Whether an old sample has a new text's exception or frames, or else its first line."""
    old, new = parts_of(f"\n{was.text}"), parts_of(now)  # a piece of a trace may be a single frame
    old_words = {*_WORD.findall(was.text), was.level.title()}  # "Error:" was taken for a level
    if not new.has_trace:
        first = _lasting_words(_first_line(now))
        has_first_line = bool(first) and old_words.issuperset(first)
        return has_first_line or _fills_masks(was.text, now)
    if old.has_trace and not _has_same_places(old, new):
        return False
    if bugs.places(old) and not old.thrown[0].type:
        return True  # the exception's name has been another piece
    # A logger's words, such as "request failed", say nothing of the bug.
    thrown = new.thrown[0]._replace(message=_first_line(new.thrown[0].message))
    what = bugs.what(new._replace(thrown=[thrown], after=""))
    needed = set(_WORD.findall(what)).intersection(_WORD.findall(now))
    return bool(needed) and old_words.issuperset(needed)


def _fills_masks(was: str, now: str) -> bool:
    """Whether a text has the words of an earlier one, with any others where that was masked."""
    if MASK not in was:
        return False
    first, *middle, last = (_spaced(passage) for passage in was.split(MASK))
    text = _spaced(now)
    if not (first and text.startswith(first)):  # a row of stars is no mask
        return False
    rest = text[len(first) :]
    for passage in middle:
        if passage not in rest:
            return False
        rest = rest[rest.index(passage) + len(passage) :]
    return rest.endswith(last)


def _has_same_places(was: Parts, now: Parts) -> bool:
    """Whether two texts have the same frames of the application, as far as they still have them."""
    old, new = bugs.places(was), bugs.places(now)
    if CUT in was.text:
        return set(old[:_FRAMES]) <= set(new)
    if CUT in now.text:
        return old[:_FRAMES] == new[:_FRAMES]
    return old == new and (not old or _shape_of_frames(was) == _shape_of_frames(now))


def _shape_of_frames(parts: Parts) -> str:
    """The shape of a trace less what was thrown. It tells apart the functions with no name."""
    return bugs.shape(parts._replace(thrown=[Thrown("", "", parts.frames)], after=""))


def _lasting_words(text: str) -> list[str]:
    """The words and codes of a text that all the events of its kind have, each once."""
    kept = set(_WORD.findall(grouping.shape(text)))
    return [word for word in dict.fromkeys(_WORD.findall(text)) if word in kept]


def _key_words(text: str) -> set[str]:
    """The lasting words of a text's first line, or of its exception's and its innermost frames."""
    parts, telling = parts_of(text), _first_line(text)
    if parts.has_trace:
        thrown = parts.thrown[0]
        telling = " ".join(
            [thrown.type, _first_line(thrown.message), *bugs.places(parts)[:_FRAMES]]
        )
    return set(_lasting_words(text)).intersection(_WORD.findall(telling))


def _is_in_order(words: Sequence[str], text: Sequence[str]) -> bool:
    """Whether those of some words that a text has stand there in the same order."""
    present, rest = set(text), iter(text)
    return all(word in rest for word in words if word in present)


def _first_line(text: str) -> str:
    return text.partition("\n")[0]


def _spaced(text: str) -> str:
    """A text's words without its numbers, each between spaces, for finding whole words in it."""
    return "".join(f" {word} " for word in _WORD.findall(text) if not word.isdigit())


def _host(kind: KindCount) -> str:
    """The host that a kind's place names, or ""."""
    return kind.place.partition(" on ")[2]


def _moved_from(kind: KindCount) -> str:
    """The host from whose state a kind was moved, which follows the family in its id, or ""."""
    return kind.id.partition("/")[2]
