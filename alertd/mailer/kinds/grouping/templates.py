"""From one message to a pattern for others that the rules would give the same shape.

Each part that could be a value becomes a slot, if the rules were seen to ignore it: the message is
shaped again with telling values in its place. A part that they heed is searched for smaller ones.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from alertd.mailer.kinds.grouping.values import EMAIL, FILE_NAME

_MOST_TRIED = 600_000  # characters for one message, after which the rest of it is taken literally


class Sort(NamedTuple):
    found: str  # a pattern for where it is
    slot: str  # and one for what may stand there
    trials: tuple[str, ...]  # values that the rules might treat in different ways


_TELLING = (
    "",
    "a",
    "user_id",
    "DB_URL",
    "No Such File",
    "KeyError: status 503 from a.example.com:81 refused",
)
_UUID = r"[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}"
_IN_JSON = r'[^"\\\0-\x1f]*+(?:\\(?:["\\/nrt]|u[0-9a-f]{4})[^"\\\0-\x1f]*+)*+'
_CALLED = r"(?<=[\w}]\()(?!\d+\):)[^\n]{0,2000}\)$"
_PATH = r"/[\w./%-]*+"
# The widest first.
_SORTS = (
    Sort(_CALLED, r"[^\n]*+", (")", "'\"', 1)", *(f"{each})" for each in _TELLING[2:]))),
    Sort(_CALLED, _IN_JSON, (")", "'a', 1)", *(f"{each})" for each in _TELLING[2:]))),
    Sort(rf'(?:(?<=: ")|(?<=[:=]")){_IN_JSON}(?=")', _IN_JSON, _TELLING),
    Sort(r"(?<=\W')(?![,:)] )[^'\"\\\n]*+(?='(?!\w))", r"[^'\"\\\n]{0,200}+", _TELLING),
    Sort(rf"(?<![\w.+-]){EMAIL}", EMAIL, ("a@b.c", "Status.404+refused@a-1.example.com")),
    Sort(rf"(?<![\w./-]){FILE_NAME}", FILE_NAME, ("a.pdf", "/Error500/b.php/No_Such-1.tar.GZ")),
    Sort(rf"(?<![\w./]){_PATH}", _PATH, ("/", "/a/b", "/error500/refused/a.php", "/vendor/a.html")),
    Sort(
        rf"\b{_UUID}\b",
        _UUID,
        ("abcdefab-abcd-4abc-abcd-abcdefabcdef", "00000404-0404-0404-0404-000000000404"),
    ),
    Sort(r"\b(?=[0-9]*[a-f])[0-9a-f]{8,}+\b", "[0-9a-f]{8,}+", ("abcdefab", "1abcdef1", "4" * 32)),
    Sort(
        r"\b(?=\d*[a-z])[a-z]*+\d[a-z0-9]*+\b",
        r"(?![a-z0-9]*?(?:err|code|stat|signal|resp))[a-z]*+[0-9][a-z0-9]*+",
        ("a1", "404", "1s", "x500y", "0x1f", "1062"),
    ),
    Sort("[0-9]+", "[0-9]++", ("7", "42", "404", "500", "1062", "23505", "123456789")),
)
# A value means more if a line of source spells it out.
_KEY = re.compile(r"""(?<=[\[(]['"])\w+(?=['"][\])])""")
_MOST_KEYS = 8
_FINDERS = [re.compile(sort.found, re.MULTILINE) for sort in _SORTS]

Span = tuple[int, int]


def template_of(example: str, rules: Callable[[str], str]) -> list[str]:
    """The pattern, as a list of its slots and single characters."""
    trials, slots = _Trials(example, rules), dict[Span, str]()
    keys = list(dict.fromkeys(_KEY.findall(example)))[:_MOST_KEYS]
    is_taken = bytearray(len(example))
    for sort, finder in zip(_SORTS, _FINDERS, strict=True):
        found = (each for each in finder.finditer(example) if re.fullmatch(sort.slot, each[0]))
        spans = [each.span() for each in found if not any(is_taken[each.start() : each.end() + 1])]
        for start, end in trials.ignored(spans, [*sort.trials, *keys * ("" in sort.trials)]):
            slots[start, end] = sort.slot
            is_taken[start : end + 1] = b"\1" * len(is_taken[start : end + 1])
    atoms, done = list[str](), 0
    for (start, end), slot in sorted(slots.items()):
        atoms += [*map(re.escape, example[done:start]), slot]
        done = end
    return [*atoms, *map(re.escape, example[done:])]


class _Trials:
    def __init__(self, example: str, rules: Callable[[str], str]) -> None:
        self._example = example
        self._rules = rules
        self._shape = rules(example)
        self._left = _MOST_TRIED

    def ignored(self, spans: Sequence[Span], values: Sequence[str]) -> Iterator[Span]:
        """All are tried at once, and then half of them, and so on."""
        if spans and all(self._is_ignored(spans, value) for value in values):
            yield from spans
        elif middle := len(spans) // 2:
            yield from self.ignored(spans[:middle], values)
            yield from self.ignored(spans[middle:], values)

    def _is_ignored(self, spans: Sequence[Span], value: str) -> bool:
        self._left -= max(len(self._example), 1_500)
        edges = [0, *(edge for span in spans for edge in span), len(self._example)]
        between = (self._example[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))
        return self._left > 0 and self._rules(value.join(between)) == self._shape
