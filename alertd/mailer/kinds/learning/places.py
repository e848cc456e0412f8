"""The places in a message where a value may stand, such as Bergen in "No carrier serves Bergen".

Hiding a bug is far worse than splitting one, so a place needs a sign that it holds a value: a noun
that announces it, brackets or quotes, or a capital in the middle of a sentence. And nothing in it
or around it may suggest a cause, a name from the code or a service.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from alertd.mailer.kinds import grouping
from alertd.mailer.kinds.grouping.vocabulary import FAULTS, THINGS
from alertd.mailer.kinds.learning.vocabulary import (
    BEFORE_NAME,
    BEFORE_VALUE,
    ENGLISH,
    NO_VALUES,
    PEOPLE,
)
from alertd.text.parts import parts_of

_LONGEST_MESSAGE = 600  # characters
_LONGEST_VALUE = 60
_MOST_PLACES = 6  # in one message
_FEWEST_OTHER_WORDS = 2
_CONTEXT = 60  # characters before a place that are looked at
_STAND_IN = "somevalue"  # a word that grouping keeps, and gives no meaning

_WORD = r"[^\W\d_]\w*+(?:['’.-]\w++)*+"
_CAPITALISED = rf"(?![a-zß-ÿ])(?!(?i:{'|'.join(sorted(BEFORE_VALUE))})\b){_WORD}"
_PARTICLE = r"(?:(?:al|am|bin|d[aeiou]|de[lnr]|dos|l[ae]|upon|van|von)\ )"
_CANDIDATE = re.compile(
    rf"""(?x) (?<![^\s=,(\[]) (?:
      [(\["'“‘«]{{1,2}} (?P<enclosed> {_WORD} (?:,?\ {_WORD}){{0,3}} ) [)\]"'”’»]{{1,2}}  # (ann)
    | (?P<bare>
        {_CAPITALISED} (?:\ {_PARTICLE}{{0,2}}{_CAPITALISED}){{0,3}}+           # Rio de Janeiro
      | [\w-]++(?:/[\w-]++)++\.[a-z]{{2,4}}+                                   # rates/york.json
      | \d*+-?{_WORD} )                                                        # ann, 2-bed-flat
    ) (?= [.:!?]*+ (?:[\s,;)\]]|$) )  # and not the start of a path, a call or a host and port"""
)
_LETTERS = re.compile(r"[^\W\d_]++(?:'t)?")
_JOINED = re.compile(r"^[\w']++(?:[-/][\w'.]++)++$")  # a slug, a path or a double name
_CODE_LIKE = re.compile(r"[_.]|(?<!\bM)(?<!\bMa)[a-z][A-Z]|[A-Z]{2}[a-z]")
# The endings of participles, adjectives and abstract nouns: stalled, unreadable, deletion.
_INFLECTED = re.compile(r"\w{3}(?:ed|\wing|[st]ion|ment|ness|ity|[ai]ble|ful|less|ous|ive)s?$")

# What stands before a place, up to it.
_SENTENCE_START = re.compile(r"(?:^|[\n:.!?;|\]]|\ -)[\s(\[\"']*$")
_NOUN = re.compile(r"(?i)([a-z]+)(?:[ _](?:code|id|name|slug))?(?: is| was)?[ :=(\[\"'“‘«]+$")
_LOOKED_UP = re.compile(  # "Product not found: "
    r"(?i)([a-z]+) (?:is |was )?(?:not found|does not exist|unknown|already (?:exists|taken)): .?$"
)
_OBJECT = re.compile(r"(?i)(?:\bto|not|n't|\berror|\bwhile) [a-z]+ (?:the |an? )?(?:[a-z]+ )?$")
_BY_PERSON = r"(?:(?:request|creat|upload|submitt|own|book|order|sign|invit|post)ed|sent|made) by"
_PLACE_IN_CODE = re.compile(
    r"(?i)(?:error|exception|fail\w*|panic|crash\w*|timeout) (?:in|at|on|during) (?:\w+ )?\W?$"
    rf"|^(?!.*{_BY_PERSON} $).*\b(?:by|waiting for|out of|valid\w* \w+ for) \W?$"
)
_BEFORE_PLAIN_VALUE = re.compile(
    rf"(?i)(?:\b(?:for|from|serves|matches|matching|equals|named|called|{_BY_PERSON}) |\w=)$"
)

# What follows a place.
_NEXT_WORD = re.compile(r" ([A-Za-z]++)(?![=:])")
_AFTER_PERSON = re.compile(r" (?:has (?!failed|timed|crashed|stopped)|tried |already )")
_AFTER_OPERATION = re.compile(r"(?i)\W? (?:has |was )?(?:fail|error|timed|crash|abort)")
_AFTER_NAME = re.compile(
    r"""(?ix) \W?\ (?: must|should|returned|answered
    | (?:is\ |was\ )? (?: required|missing|empty|null|invalid|undefined|down
                        | not\ (?:defined|set|configured|installed|running|callable) ) )\b"""
)

# Messages in which any word may be the name of a service.
_OF_SERVICE = re.compile(
    r"(?i)connect|reach|resolv|refused|unavailable|health|respon[ds]|handshake|upstream|\bsync"
    r"|\b(?:re)?start|\bping\b|\b(?:call|calling|request|talk\w*) to\b|time(?:d ?)?out(?! for)"
)


class Place(NamedTuple):
    rest: str  # the shape of the message without its value
    value: str


class _Candidate(NamedTuple):
    """Some words that may be a value, and the text around them."""

    before: str
    value: str
    after: str
    noun: str  # that introduces them
    is_enclosed: bool  # in brackets or quotes

    @property
    def is_plain(self) -> bool:
        return self.value.islower() and not self.is_enclosed


@lru_cache(maxsize=256)
def places_in(message: str) -> tuple[Place, ...]:
    """The places of a masked message. One with a stack trace has none, since its code decides."""
    if len(message) > _LONGEST_MESSAGE:
        return ()
    spans = list(islice(_spans(message), _MOST_PLACES))
    if not spans or parts_of(message).has_trace:
        return ()
    kept = _kept_apart(grouping.shape(message))
    places = (
        Place(grouping.shape(message[:start] + _STAND_IN + message[end:]), message[start:end])
        for start, end in spans
    )
    return tuple(place for place in places if _kept_apart(place.rest) == kept)


def _kept_apart(shape: str) -> str:
    """The codes, names, units and hosts that grouping has put after a shape's words."""
    return shape.partition("\0")[2]


def _spans(message: str) -> Iterator[tuple[int, int]]:
    words = _LETTERS.findall(message.lower())
    is_english, is_of_service = not ENGLISH.isdisjoint(words), _OF_SERVICE.search(message)
    for found in _CANDIDATE.finditer(message):
        start, end = found.span(found.lastgroup or 0)
        value, is_enclosed = message[start:end], bool(found["enclosed"])
        if not _may_be_value(value) or len(words) - len(value.split()) < _FEWEST_OTHER_WORDS:
            continue
        before = message[max(start - _CONTEXT, 0) : start]
        noun = _noun_before(before)
        candidate = _Candidate(before, value, message[end:], noun, is_enclosed)
        if _is_in_code(candidate):
            continue
        if noun in BEFORE_VALUE or (not is_of_service and _is_marked(candidate, is_english)):
            yield start, end


def _noun_before(text: str) -> str:
    """The word that may say what comes after a text, in lower case."""
    found = _LOOKED_UP.search(text) or _NOUN.search(text)
    return found[1].lower() if found else ""


def _may_be_value(text: str) -> bool:
    """Whether some words say nothing of what went wrong, wherever they stand."""
    words = _LETTERS.findall(text)
    if not 1 < len(text) <= _LONGEST_VALUE:
        return False
    if _JOINED.search(text):  # "Stoke-on-Trent" and "flat-near-station" are made of any words
        return FAULTS.isdisjoint(map(str.lower, words)) and not text.endswith("ed")
    if any(w.lower() in NO_VALUES or w.lower().removesuffix("s") in NO_VALUES for w in words):
        return False
    # Beijing is no such word, but Stalled is.
    return not any(_INFLECTED.search(w) and (w.islower() or w.endswith("ed")) for w in words)


def _is_code_like(value: str) -> bool:
    return "/" not in value and bool(_CODE_LIKE.search(value))


def _is_in_code(candidate: _Candidate) -> bool:
    """Whether the text around a candidate suggests that it names an operation or a part of code."""
    before, value, after, noun, _ = candidate
    if _PLACE_IN_CODE.search(before) or (_is_code_like(value) and noun not in PEOPLE):
        return True
    if candidate.is_plain and _OBJECT.search(before) and not _BEFORE_PLAIN_VALUE.search(before):
        return True  # "Could not load user wishlist"
    if (next_word := _NEXT_WORD.match(after)) and next_word[1].lower() in THINGS:
        return True  # "Nightly Zendesk import failed"
    if noun in BEFORE_VALUE:
        return candidate.is_plain and bool(_AFTER_OPERATION.match(after))  # "User dedupe failed"
    if noun == "for":  # "No handler for dunning"
        noun = _noun_before(before.rpartition("for")[0])
    is_constant = value.isupper() and len(value) > len("EUR")
    is_subject = _AFTER_NAME.match(after) or _AFTER_OPERATION.match(after)
    return noun in BEFORE_NAME or is_constant or bool(is_subject)


def _is_marked(candidate: _Candidate, is_english: bool) -> bool:
    """Whether a candidate that no noun announces has another sign of being a value."""
    before, value, after, noun, is_enclosed = candidate
    if _SENTENCE_START.search(before):
        return value[0].isupper() and bool(_AFTER_PERSON.match(after))
    if is_enclosed:
        return value.istitle() or noun not in FAULTS  # "Job failed (oomkill)"
    if candidate.is_plain:
        is_joined = _JOINED.search(value) and noun not in FAULTS
        return bool(is_joined or _BEFORE_PLAIN_VALUE.search(before))
    # German has capitals on all its nouns.
    return is_english and value[0].isupper() and noun not in FAULTS
