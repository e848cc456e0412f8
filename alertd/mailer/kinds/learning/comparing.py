"""Comparing messages piece by piece, to find those that differ only in values.

Each place has to prove itself: it has held three values, and two of them had a sign of being one.
So two services are not made one by the names that vary beside them.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

from alertd.mailer.kinds.learning.places import Place, Sign, place_in
from alertd.mailer.kinds.learning.wording import pieces_of

ENOUGH = 3  # values in one place
_FEWEST_SIGNS = 2  # among these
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
    while numbers := _heeded(text, alike.values()):
        unproven = {n for n in numbers if not _is_proven(text, n, alike.values())}
        if not unproven:
            return {each: _named(each, numbers) for each in (text, *alike)}
        alike = {other: found for other, found in alike.items() if unproven.isdisjoint(found)}
    return {}


def _differences(text: str, other: str) -> _Differences:
    """The places in which another text differs. Empty if they cannot all be values."""
    found = _Differences()
    pairs = zip(pieces_of(text), pieces_of(other), strict=True)
    for number, (piece, other_piece) in enumerate(pairs):
        if piece[0] != other_piece[0]:
            if not (place_in(text, number).sign and (place := place_in(other, number)).sign):
                return {}
            found[number] = place
    return found if len(_heeded(text, [found])) <= _most_places(text) else {}


@lru_cache(maxsize=1)
def _most_places(text: str) -> int:
    """How many places a text may have, and keep enough words to say what it is about."""
    words = sum(any(map(str.isalpha, piece[0])) for piece in pieces_of(text))
    return min(words // _WORDS_PER_PLACE, _MOST_PLACES)


def _heeded(text: str, differences: Iterable[_Differences]) -> set[int]:
    """The numbers of the places whose differences grouping does not ignore by itself."""
    return {
        number
        for found in differences
        for number, place in found.items()
        if place.gist != place_in(text, number).gist
    }


def _is_proven(text: str, number: int, differences: Iterable[_Differences]) -> bool:
    """Whether enough values have stood in a place, with enough signs."""
    places = [place_in(text, number), *(found[number] for found in differences if number in found)]
    # "Invoice 7" and "Invoice 8" are one value. And that numbers have stood there says nothing
    # for a word.
    has_word = any(each.gist and not any(map(str.isdigit, each.value)) for each in places)
    values = {each.gist or each.value for each in places}
    with_sign = {
        each.gist or each.value
        for each in places
        if each.sign is Sign.MARKED and not (has_word and _NUMBER.fullmatch(each.value))
    }
    return len(values) >= ENOUGH and len(with_sign) >= _FEWEST_SIGNS


def _named(text: str, numbers: set[int]) -> str:
    return " / ".join(place_in(text, number).value for number in sorted(numbers))
