"""Whether a piece of a message may be a value, as Bergen is in "No carrier serves Bergen".

Hiding a bug is far worse than splitting one, so nothing in it or around it may suggest a cause, a
name from the code or a service. It is marked as a value by a noun that announces it, by brackets,
by a capital in the middle of a sentence, or by being what grouping leaves out anyway.
"""

import re
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from alertd.mailer.kinds.grouping import values, words
from alertd.mailer.kinds.grouping.vocabulary import FAULTS, THINGS
from alertd.mailer.kinds.learning.vocabulary import (
    BEFORE_KEY,
    BEFORE_NAME,
    BEFORE_VALUE,
    ENGLISH,
    NO_VALUES,
    PEOPLE,
)
from alertd.mailer.kinds.learning.wording import pieces_of

_LONGEST_VALUE = 80  # characters
_CONTEXT = 60  # characters before a place that are looked at

# Not a path, a route, an option or an operator.
_VALUE = re.compile(r"[\w$£€¥+#][\w\s$£€¥+#%&,.:/'’-]++")
_SPACED_FILE_NAME = re.compile(rf"(?P<start>(?:\w++ )++){values.FILE_NAME}")
_LOCALE = re.compile(r"[a-z]{2}(?:[_-][A-Z][a-z]{3})?[_-][A-Z]{2}")  # pt_BR
_LETTERS = re.compile(r"[^\W\d_]++(?:'t)?")
_JOINED = re.compile(r"^[\w']++(?:[-/][\w'.]++)++$")  # a slug, a path or a double name
_SLUG = re.compile(r"[a-z0-9]++(?:-[a-z0-9]++)++")
_CODE_LIKE = re.compile(r"_|[^\W\d]\.\w|(?<!\bM)(?<!\bMa)[a-z][A-Z]|[A-Z]{2}[a-z]")
# The endings of participles, adjectives and abstract nouns: stalled, unreadable, deletion.
_INFLECTED = re.compile(r"\w{3}(?:ed|\wing|[st]ion|ment|ness|ity|[ai]ble|ful|less|ous|ive)s?$")

# What stands before a place, up to it.
_SENTENCE_START = re.compile(r"(?:^|[\n:.!?;|\]]|\ -)[\s(\[\"']*$")
_BEFORE_CAUSE = re.compile(r"(?:[:;]| -|\b(?:is|was|are|were|been|got|as)) $")
_BEFORE_QUOTED_NAME = re.compile(r"""(?:["'“„«‘`]|\w\()$""")  # or in a call
_NOUN = re.compile(r"(?i)([a-z]+)(?:[ _](?:code|id|name|slug))?(?: is| was)?[ :=(\[\"'“‘«]+$")
_CODE = re.compile(r"(?i)(?<![a-z])code[ :=(\[]+$")  # of an error, unless it is as in "coupon code"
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


class Sign(IntEnum):
    """What speaks for a piece's being a value."""

    NEVER = 0
    UNMARKED = 1  # it is one where marked values have stood
    MARKED = 2


class Place(NamedTuple):
    """One piece of a message, judged as a value."""

    value: str
    sign: Sign
    gist: str  # the value less its numbers and addresses. Empty if grouping leaves it out


class _Candidate(NamedTuple):
    """Some words that may be a value, and the text around them."""

    before: str
    value: str
    after: str
    noun: str  # that introduces them

    @property
    def is_enclosed(self) -> bool:
        return self.before[-1:] + self.after[:1] in ("()", "[]")

    @property
    def is_plain(self) -> bool:
        return self.value.islower() and not self.is_enclosed


_shape = lru_cache(maxsize=256)(words.shape)


@lru_cache(maxsize=2_000)
def place_in(text: str, number: int) -> Place:
    """The place that one of a text's pieces is."""
    piece = pieces_of(text)[number]
    start, end = piece.span("quoted" if piece["quoted"] else 0)
    before, value, after = text[:start], text[start:end], text[end:]
    if not any(map(str.isalnum, value)):
        return Place(value, Sign.NEVER, value)
    if _shape(before + values.VALUE + after) == _shape(text):
        return Place(value, Sign.MARKED, "")
    before = before[-_CONTEXT:]
    candidate = _Candidate(before, value, after, _noun_before(before))
    gist = re.sub(r"\d+", "0", values.without_addresses(value))
    return Place(value, _sign(candidate, text), gist)


def _sign(candidate: _Candidate, text: str) -> Sign:
    if _LOCALE.fullmatch(candidate.value):
        return Sign.MARKED
    if file := _SPACED_FILE_NAME.fullmatch(candidate.value):
        return _sign_of_file(file["start"].split())
    if not _may_be_value(candidate.value) or _is_in_code(candidate):
        return Sign.NEVER
    if candidate.noun in BEFORE_VALUE:
        return Sign.MARKED
    if _OF_SERVICE.search(text):
        return Sign.NEVER
    is_english = not ENGLISH.isdisjoint(_LETTERS.findall(text.lower()))
    if _is_marked(candidate, is_english):
        return Sign.MARKED
    may_be_cause = candidate.noun in FAULTS or _BEFORE_CAUSE.search(candidate.before)
    return Sign.NEVER if may_be_cause else Sign.UNMARKED


def _sign_of_file(start: list[str]) -> Sign:
    """The sign of a file's name with spaces, by its words before the last."""
    if any(word.lower() in FAULTS or _INFLECTED.search(word) for word in start):
        return Sign.NEVER  # "unreadable cat.png"
    return Sign.UNMARKED if start[0].islower() else Sign.MARKED


def _noun_before(text: str) -> str:
    """The word that may say what comes after a text, in lower case."""
    found = _LOOKED_UP.search(text) or _NOUN.search(text)
    noun = found[1].lower() if found else ""
    return "code" if noun not in BEFORE_VALUE and _CODE.search(text) else noun


def _may_be_value(text: str) -> bool:
    """Whether some words say nothing of what went wrong, wherever they stand."""
    if len(text) > _LONGEST_VALUE or not _VALUE.fullmatch(text):
        return False
    letters = _LETTERS.findall(text)
    if not FAULTS.isdisjoint(map(str.lower, letters)):
        return False
    if _JOINED.search(text):  # "Stoke-on-Trent" and "flat-near-station" are made of any words
        return not text.endswith("ed")
    if text.istitle():  # a name may have a common word, as "Harbour View" has
        return not all(map(_is_common, letters))
    return not any(map(_is_common, letters))


def _is_common(word: str) -> bool:
    """Whether a word may say what went wrong, or with what. Beijing does not, but Stalled does."""
    if word.lower() in NO_VALUES or word.lower().removesuffix("s") in NO_VALUES:
        return True
    return bool(_INFLECTED.search(word)) and (word.islower() or word.endswith("ed"))


def _is_code_like(value: str) -> bool:
    return "/" not in value and bool(_CODE_LIKE.search(value))


def _is_in_code(candidate: _Candidate) -> bool:
    """Whether the text around a candidate suggests that it names an operation or a part of code."""
    before, value, after, noun = candidate
    if _PLACE_IN_CODE.search(before) or (_is_code_like(value) and noun not in PEOPLE):
        return True
    if candidate.is_plain and _OBJECT.search(before) and not _BEFORE_PLAIN_VALUE.search(before):
        return True  # "Could not load user wishlist"
    if (next_word := _NEXT_WORD.match(after)) and next_word[1].lower() in THINGS:
        return True  # "Nightly Zendesk import failed"
    if noun in BEFORE_VALUE:
        return candidate.is_plain and bool(_AFTER_OPERATION.match(after))  # "User dedupe failed"
    if noun in BEFORE_KEY:  # "key 'floor'" may be spelt out in the code, but a slug is looked up
        return bool(_BEFORE_QUOTED_NAME.search(before)) and not _SLUG.fullmatch(value)
    if _BEFORE_QUOTED_NAME.search(before):  # grouping would have left out any other
        return True
    if noun == "for":  # "No handler for dunning"
        noun = _noun_before(before.rpartition("for")[0])
    is_constant = value.isupper() and len(value) > len("EUR") and " " not in value
    is_subject = _AFTER_NAME.match(after) or _AFTER_OPERATION.match(after)
    return noun in BEFORE_NAME or noun in BEFORE_KEY or is_constant or bool(is_subject)


def _is_marked(candidate: _Candidate, is_english: bool) -> bool:
    """Whether a candidate that no noun announces has another sign of being a value."""
    before, value, after, noun = candidate
    if noun in BEFORE_KEY:
        return bool(_SLUG.fullmatch(value))
    if _SENTENCE_START.search(before):
        return value[0].isupper() and bool(_AFTER_PERSON.match(after))
    if candidate.is_enclosed:
        return value.istitle() or noun not in FAULTS  # "Job failed (oomkill)"
    if candidate.is_plain:
        is_joined = _JOINED.search(value) and noun not in FAULTS
        return bool(is_joined or _BEFORE_PLAIN_VALUE.search(before))
    # German has capitals on all its nouns.
    return is_english and not value.islower() and noun not in FAULTS
