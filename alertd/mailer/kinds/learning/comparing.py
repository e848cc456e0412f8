"""Comparing messages piece by piece, to find those that differ only in values.

Each place in which they differ must have held three values, of which two are sure to be values.
So two services are not made one by the names that vary beside them.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

from alertd.mailer.kinds.learning.places import IsValue, Place, place_in
from alertd.mailer.kinds.learning.wording import pieces_of

ENOUGH = 3  # values in one place
_FEWEST_SURE = 2  # among these
_MOST_PLACES = 4
_WORDS_PER_PLACE = 3  # at least, with the place itself

_NUMBER = re.compile(r"[-+#]?[\d.,]+")

# Where a message differs from the one that it is compared with, by the number of the piece.
_Differences = dict[int, Place]


@lru_cache(maxsize=256)
def values_among(text: str, others: tuple[str, ...]) -> dict[str, str]:
    """A text and those of some others that differ from it only in values, each with its values.

    Empty if there are none. All must have the same outline.
    """
    alike = {other: found for other in others if (found := _differences(text, other))}
    while numbers := _differing_places(text, alike.values()):
        lacking = {n for n in numbers if not _has_enough_values(text, n, alike.values())}
        if not lacking:
            return {each: _shown_values(each, numbers) for each in (text, *alike)}
        alike = {other: found for other, found in alike.items() if lacking.isdisjoint(found)}
    return {}


def _differences(text: str, other: str) -> _Differences:
    """The places in which `other` differs from `text`. Empty if they cannot all be values."""
    found = _Differences()
    pairs = zip(pieces_of(text), pieces_of(other), strict=True)
    for number, (piece, other_piece) in enumerate(pairs):
        if piece[0] != other_piece[0]:
            found[number] = place_in(other, number)
            if IsValue.NO in (found[number].is_value, place_in(text, number).is_value):
                return {}
    return found if len(_differing_places(text, [found])) <= _most_places(text) else {}


@lru_cache(maxsize=1)
def _most_places(text: str) -> int:
    """How many values a text may have, so that enough words are left to say what it is about."""
    words = sum(any(map(str.isalpha, piece[0])) for piece in pieces_of(text))
    return min(words // _WORDS_PER_PLACE, _MOST_PLACES)


def _differing_places(text: str, differences: Iterable[_Differences]) -> set[int]:
    """The numbers of the places whose differences grouping does not ignore by itself."""
    return {
        number
        for found in differences
        for number, place in found.items()
        if place.kept != place_in(text, number).kept
    }


def _has_enough_values(text: str, number: int, differences: Iterable[_Differences]) -> bool:
    """Whether the place with this number has held three values, of which two are sure ones."""
    places = [place_in(text, number), *(found[number] for found in differences if number in found)]
    # "Invoice 7" and "Invoice 8" are one value. And that numbers have stood there says nothing
    # for a word.
    has_word = any(each.kept and not any(map(str.isdigit, each.text)) for each in places)
    values = {each.kept or each.text for each in places}
    sure = {
        each.kept or each.text
        for each in places
        if each.is_value is IsValue.YES and not (has_word and _NUMBER.fullmatch(each.text))
    }
    return len(values) >= ENOUGH and len(sure) >= _FEWEST_SURE


def _shown_values(text: str, numbers: set[int]) -> str:
    """The pieces of a text that have these numbers, as a mail shows them."""
    return " / ".join(place_in(text, number).text for number in sorted(numbers))
