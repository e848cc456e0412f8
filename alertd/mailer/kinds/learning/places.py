"""Whether a piece of a message is a value, as Bergen is in "No carrier serves Bergen".

Its spelling decides. Names, slugs and short codes are values, and identifiers, known services and
the words of the vocabulary are not. A single word in lower case, or at the start of a sentence, may
be either. The words next to a piece can announce a value, as "tenant" does, or show that it is a
service, a cause or a name from the code.
"""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from alertd.mailer.kinds.grouping import values, words
from alertd.mailer.kinds.grouping.vocabulary import FAULTS, THINGS
from alertd.mailer.kinds.learning.vocabulary import (
    BEFORE_KEY,
    BEFORE_NAME,
    BEFORE_VALUE,
    ENGLISH,
    PEOPLE,
    any_of,
    is_common,
)
from alertd.mailer.kinds.learning.wording import pieces_of

_CONTEXT = 60  # characters before a place that are looked at

# Not a route, an option or an operator, and of no more than 80 characters.
_VALUE = re.compile(r"[\w$£€¥+#][\w\s$£€¥+#%&,.:/'’-]{1,79}")
_WORD = re.compile(r"[A-Z][a-z]++(?!\w*[^\0-\x7f])|[^\W\d_]++(?:'t)?")  # SendMail has two
_LOCALE = re.compile(r"[a-z]{2}(?:[_-][A-Z][a-z]{3})?[_-][A-Z]{2}")  # pt_BR
_SLUG = re.compile(r"[a-z0-9]++(?:-[a-z0-9]++)++")
_IDENTIFIER = re.compile(r"[^\s/]*(?:_|[^\W\d]\.\w)[^\s/]*|[a-z]++[A-Z]\w*")
_MAYBE_IDENTIFIER = re.compile(r"[A-Z]{4,}|(?!Ma?c)[A-Z]\w*[A-Z][a-z]\w*")  # SUMMER, PawGuard
_WORD_OF_STATE = re.compile(r"[a-z]+(?:ed|ble) ")  # as in "garbled cat.png"
_PHRASE_OR_ROUTE = re.compile(r"[a-z]++ .*|[a-z-]*+/[a-z/-]*+")
_ONE_WORD = re.compile(r"[^\W\d_]++")

# What stands before a place, up to it.
_SENTENCE_START = re.compile(r"(?:^|[\n:.!?;|\]]|\ -)[\s(\[\"']*$")
_NOUN = re.compile(  # as in "coupon code " or "User not found: "
    r"""(?ix) ([a-z]+) (?:
      (?:[ _](?:code|id|name|slug))? (?:\ is|\ was)? [ :=(\["'“‘«]+
    | \ (?:is\ |was\ )? (?:not\ found|does\ not\ exist|unknown|already\ \w+) :\ .?
    ) $"""
)
_UNKNOWN_THING = re.compile(  # "Unknown breed: "
    rf"""(?ix) \b(?:unknown|unsupported|unrecogni[sz]ed|no\ such)
    \ (?!{any_of(BEFORE_NAME | BEFORE_KEY | FAULTS)}\b)[a-z]+:\ $"""
)
_BEFORE_CODE_NAME = re.compile(
    rf"""(?ix) (?: \b{any_of(BEFORE_NAME)}[ :=(\[]+ | \w\(
    | ["'“„«‘`]  # grouping has left out the quotes that hold no name
    | (?:error|exception|fail\w*|panic|crash\w*|timeout)\ (?:in|at|on|during)\ \W? ) $"""
)
_BEFORE_CAUSE = re.compile(
    rf"(?i)(?:[:;] | - |\b(?:is|was|are|were|been|got|as) |\b{any_of(FAULTS)} \(?)$"
)
_BEFORE_SERVICE = re.compile(
    rf"""(?ix) \b(?: reach|resolve|(?:re)?start|run|execute|invoke|ping|call(?:ing)?|querying
    | waiting\ for | health.*
    | (?:connect\w*|call|request|talk\w*|sync\w*|handshake)\ (?:to|with)
    | (?:error|time(?:d\ )?out|answer|respon\w+|reply|heartbeat|[45]\d\d)\ from
    | {any_of(FAULTS)}\ by )\ $"""
)
_BEFORE_LOWER_CASE_VALUE = re.compile(
    rf"""(?ix) (?: \b(?!{any_of(BEFORE_NAME)}\ for)\w+\ (?:for|from|serves|matches|matching|named)\s
    | \b(?:requested|created|uploaded|submitted|owned|sent)\ by\s
    | \b(?!{any_of(FAULTS | BEFORE_KEY)}\b)\w+(?:=|\ [(\[]) ) $"""
)
_VERB_AND_OBJECT = re.compile(r"(?i)(?:\bto|not|n't|\berror|\bwhile) [a-z]+ (?:the )?[a-z]+ $")
_PREPOSITION = re.compile(r"\b(?:at|by|for|from|in|near|of|on|to) $")

# What follows a place.
_AFTER_PERSON = re.compile(r" (?:has (?!failed|timed|crashed|stopped)|tried |already )")
_AFTER_WHAT_FAILED = re.compile(
    rf"""(?ix) \W?\ (?: {any_of(THINGS)}(?![=:]) | must|should|returned|answered
    | (?:is\ |was\ |has\ )? (?: fail\w*|error|timed|crashed|aborted|required|missing|empty|null
        | invalid|undefined|down|unavailable|unreachable
        | not\ (?:defined|set|configured|installed|running|callable) ) )\b"""
)


class IsValue(Enum):
    """How sure it is that a piece is a value."""

    NO = auto()
    MAYBE = auto()  # it is one in a place where sure values have stood
    YES = auto()


class Place(NamedTuple):
    """One piece of a message, and whether it is a value."""

    text: str
    is_value: IsValue
    kept: str  # the text less its numbers and addresses. Empty if grouping leaves it all out


_shape = lru_cache(maxsize=256)(words.shape)


@lru_cache(maxsize=2_000)
def place_in(message: str, number: int) -> Place:
    """The piece of a message that has this number, judged as a value."""
    piece = pieces_of(message)[number]
    start, end = piece.span("quoted" if piece["quoted"] else 0)
    before, text, after = message[:start], message[start:end], message[end:]
    if not any(map(str.isalnum, text)):
        return Place(text, IsValue.NO, text)
    if _shape(before + values.VALUE + after) == _shape(message):
        return Place(text, IsValue.YES, "")
    is_english = not ENGLISH.isdisjoint(_WORD.findall(message.lower()))
    is_value = _is_value(before[-_CONTEXT:], text, after, is_english=is_english)
    return Place(text, is_value, re.sub(r"\d+", "0", values.without_addresses(text)))


def _is_value(before: str, text: str, after: str, *, is_english: bool) -> IsValue:
    """Whether a text that stands between two others is a value."""
    if _LOCALE.fullmatch(text):
        return IsValue.YES
    noun = found[1].lower() if (found := _NOUN.search(before)) else ""
    if _says_what_failed(text) or (_IDENTIFIER.fullmatch(text) and noun not in PEOPLE):
        return IsValue.NO
    if noun in BEFORE_KEY and _SLUG.fullmatch(text):  # which the code would not spell out
        return IsValue.YES
    if noun in BEFORE_VALUE or _UNKNOWN_THING.search(before):
        # But "User dedupe failed", and "Could not load user wishlist".
        is_compound = _AFTER_WHAT_FAILED.match(after) or _VERB_AND_OBJECT.search(before)
        is_word = text.islower() and _ONE_WORD.fullmatch(text)
        return IsValue.MAYBE if is_word and is_compound else IsValue.YES
    if _stands_for_what_failed(before, text, after):
        return IsValue.NO
    is_sure = _is_sure(before, text, after) and (is_english or text.islower())  # German nouns
    return IsValue.YES if is_sure else IsValue.MAYBE


def _says_what_failed(text: str) -> bool:
    """Whether a text's own words show it to be a cause, an operation or a thing in the code."""
    its_words = _WORD.findall(text)
    if not _VALUE.fullmatch(text) or not FAULTS.isdisjoint(map(str.lower, its_words)):
        return True
    if _ONE_WORD.fullmatch(text):
        return any(map(is_common, its_words))
    return bool(_WORD_OF_STATE.match(text))


def _stands_for_what_failed(before: str, text: str, after: str) -> bool:
    """Whether the words around a text show it to be a service, a cause or a name from the code."""
    is_subject = _AFTER_WHAT_FAILED.match(after) and not _PREPOSITION.search(before)
    if is_subject or _BEFORE_SERVICE.search(before):
        return True
    if " " in text:
        return False
    begins_sentence = text.istitle() and before.endswith(": ") and after.startswith(" ")
    is_cause = _BEFORE_CAUSE.search(before) and not begins_sentence and "/" not in text
    return bool(is_cause or _BEFORE_CODE_NAME.search(before))


def _is_sure(before: str, text: str, after: str) -> bool:
    """Whether a text cannot be an identifier, or a common word that the vocabulary lacks."""
    if " " not in text and _SENTENCE_START.search(before):  # where a job's name may stand
        return text.istitle() and bool(_AFTER_PERSON.match(after))
    if not _ONE_WORD.fullmatch(text):
        its_words = _WORD.findall(text)
        is_all_common = its_words and all(map(is_common, its_words))  # "sync-stock"
        return not (is_all_common or _PHRASE_OR_ROUTE.fullmatch(text))
    if text.islower():
        return bool(_BEFORE_LOWER_CASE_VALUE.search(before))
    return not _MAYBE_IDENTIFIER.fullmatch(text)
