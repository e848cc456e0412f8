"""Recognising a message as like an earlier one, far faster than the rules can shape it.

In a storm, most messages differ from an earlier one only in numbers and hexadecimal ids. Such an
example is compiled into a pattern, in which each of those may be any other, provided that the
rules were seen to ignore it.
"""

import re
from collections.abc import Callable

_HEX = b"0123456789abcdef"
_ID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_SLOT = re.compile(rf"\b(?P<id>{_ID})\b|\b(?P<hex>(?=[a-f]*\d)[0-9a-f]{{12,}}+)\b|[0-9]+", re.ASCII)
# For each sort of slot: its pattern, and values that the rules might treat in different ways.
_SORTS = {
    "id": (_ID, ["abcdefab-abcd-4abc-abcd-abcdefabcdef", "00000404-0404-0404-0404-000000000404"]),
    "hex": (r"(?=[a-f]*[0-9])[0-9a-f]{12,}", ["abcdefabcdef1", "1abcdefabcdef", "4" * 32]),
    None: ("[0-9]+", ["7", "42", "404", "500", "1062", "23505", "123456789"]),
}
_WORTH_IT = 20  # messages, before a pattern is made for their like
_MOST_FAMILIES = 1_000
_MOST_PATTERNS = 12  # in a family
_MOST_CHARACTERS = 300_000  # of all patterns; compiled, each takes about 16 bytes
_LONGEST = 2_000
_MOST_SLOTS = 40


class Shortcuts:
    def __init__(self, shape: Callable[[str], str]) -> None:
        self._shape = shape
        self._patterns: dict[bytes, list[tuple[Callable[[str], object], str]]] = {}
        self._misses: dict[int, int] = {}
        self._characters = 0

    def shape(self, message: str) -> str:
        if len(message) > _LONGEST:
            return self._shape(message)
        family = message.encode(errors="replace").translate(None, _HEX)
        for matches, known in self._patterns.get(family, ()):
            if matches(message):
                return known
        shape = self._shape(message)
        if len(self._misses) > _MOST_FAMILIES:
            self._misses.clear()
        if self._characters > _MOST_CHARACTERS:
            self._patterns, self._characters = {}, 0
        misses = self._misses[hash(family)] = self._misses.get(hash(family), 0) + 1
        if misses % _WORTH_IT == 0 and len(self._patterns.get(family, ())) < _MOST_PATTERNS:
            self._patterns.setdefault(family, []).append((self._compile(message, shape), shape))
            self._characters += max(len(message), _MOST_CHARACTERS // _MOST_FAMILIES)
        return shape

    def _compile(self, example: str, shape: str) -> Callable[[str], object]:
        slots = list(_SLOT.finditer(example))
        if len(slots) > _MOST_SLOTS:
            return example.__eq__
        parts, done = [], 0
        for slot in slots:
            pattern, trials = _SORTS[slot.lastgroup]
            before, after = example[: slot.start()], example[slot.end() :]
            if all(self._shape(before + trial + after) == shape for trial in trials):
                parts += [re.escape(example[done : slot.start()]), pattern]
                done = slot.end()
        return re.compile("".join([*parts, re.escape(example[done:])])).fullmatch
