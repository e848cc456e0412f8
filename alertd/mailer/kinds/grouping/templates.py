"""Making a pattern from some messages of one shape, for others that would get the same shape.

Each part in which the messages differ becomes a slot, if the rules were seen to ignore it: the
message is shaped again with telling values in its place. A part that they heed is searched for
smaller ones.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from alertd.mailer.kinds.grouping.values import EMAIL, FILE_NAME
from alertd.text.values import NEVER_HIDDEN


class Sort(NamedTuple):
    """A sort of value that can become a slot, such as a path or a number."""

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
    "a is required",
    "null",
)
_UUID = r"[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}"
_IN_JSON = r'[^"\\\0-\x1f]*+(?:\\(?:["\\/nrt]|u[0-9a-f]{4})[^"\\\0-\x1f]*+)*+'
_CALLED = r"(?<=[\w}]\()(?!\d+\):)[^\n]{0,2000}\)$"
_PATH = r"/[\w./%-]*+"
# A bracket could begin a dump, which would go on past the closing quote.
_IN_QUOTES = r"""[^'"\\\n{\[(]{0,200}+"""
_IN_QUERY = r"[\w.%+~-]++(?<!\.)"
_SHOWN = r"(?:(?<=└ )|(?<=\w = ))[^\n]++"  # a local variable, under its frame
_WORD = rf"(?!(?:{NEVER_HIDDEN})\b|\w*(?:Error|Exception))(?=\d*+[^\W\d])\w{{2,}}+"
_WORDS = ("refused", "ab", "Kim", "SendMail", "user_id", "DB_URL", "err500", "Zq7Xk29LmPw4")
# The widest first.
_SORTS = (
    Sort(_CALLED, r"[^\n]*+", (")", "'\"', 1)", *(f"{each})" for each in _TELLING[2:]))),
    Sort(_CALLED, _IN_JSON, (")", "'a', 1)", *(f"{each})" for each in _TELLING[2:]))),
    Sort(rf'(?:(?<=: ")|(?<=[:=]")){_IN_JSON}(?=")', _IN_JSON, _TELLING),
    Sort(r"(?<=\W')(?![,:)] )[^'\"\\\n]*+(?='(?!\w))", _IN_QUOTES, _TELLING),
    Sort(_SHOWN, r"[^\n]*+", ("'", "{'a': [", *_TELLING)),
    Sort(rf"(?<==){_IN_QUERY}(?![@/])", _IN_QUERY, (*_WORDS, "404", "null", "a.example.com")),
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
    Sort(r"\b\w++", _WORD, _WORDS),
    Sort("[0-9]+", "[0-9]++", ("7", "42", "404", "500", "1062", "23505", "123456789")),
)
# A value means more if a line of source spells it out.
_KEY = re.compile(r"""(?<=[\[(]['"])\w+(?=['"][\])])""")
_MOST_KEYS = 8
_FINDERS = [re.compile(sort.found, re.MULTILINE) for sort in _SORTS]
# The numbers of a time or an address vary together, though the first of them seldom do.
_TOKEN = re.compile(r"\d++(?:[-:./T ]\d++)++|\w++|[^\w\s]")

Span = tuple[int, int]


def template_of(
    examples: Sequence[str], rules: Callable[[str], str], most_trials: int
) -> list[str]:
    """A pattern for the first example and its like, as a list of slots and single characters."""
    example, varies = examples[0], _varying(examples)
    trials, slots = _Trials(example, rules, most_trials), dict[Span, str]()
    keys = list(dict.fromkeys(_KEY.findall(example)))[:_MOST_KEYS]
    is_taken = bytearray(len(example))
    for sort, finder in zip(_SORTS, _FINDERS, strict=True):
        spans = [
            (start, end)
            for start, end in (each.span() for each in finder.finditer(example))
            if any(varies[start:end])
            and not any(is_taken[start : end + 1])
            and re.fullmatch(sort.slot, example[start:end])
        ]
        for start, end in trials.ignored(spans, [*sort.trials, *keys * ("" in sort.trials)]):
            slots[start, end] = sort.slot
            is_taken[start : end + 1] = b"\1" * len(is_taken[start : end + 1])
    atoms, done = list[str](), 0
    for (start, end), slot in sorted(slots.items()):
        atoms += [*map(re.escape, example[done:start]), slot]
        done = end
    return [*atoms, *map(re.escape, example[done:])]


def _varying(examples: Sequence[str]) -> bytearray:
    """For each character of the first example, whether it is in a token that some other lacks."""
    lines = [example.split("\n") for example in examples]
    common = set(lines[0]).intersection(*lines[1:])
    first, *others = (
        Counter(_TOKEN.findall("\n".join(line for line in each if line not in common)))
        for each in lines
    )
    differing = {token for token in first if any(first[token] > each[token] for each in others)}
    varies, start = bytearray(len(examples[0])), 0
    for line in lines[0]:
        for token in () if line in common else _TOKEN.finditer(line):
            if token[0] in differing:
                varies[start + token.start() : start + token.end()] = b"\1" * len(token[0])
        start += len(line) + 1
    return varies


class _Trials:
    """A limited number of tests of whether the rules ignore some parts of an example."""

    def __init__(self, example: str, rules: Callable[[str], str], most: int) -> None:
        self._example = example
        self._rules = rules
        self._shape = rules(example)
        self._left = most  # after which the rest of the example is taken literally

    def ignored(self, spans: Sequence[Span], values: Sequence[str]) -> Iterator[Span]:
        """The spans in which no value changes the shape. All are tried at once, then halves."""
        if self._left <= 0:
            return
        if spans and all(self._is_ignored(spans, value) for value in values):
            yield from spans
        elif middle := len(spans) // 2:
            yield from self.ignored(spans[:middle], values)
            yield from self.ignored(spans[middle:], values)

    def _is_ignored(self, spans: Sequence[Span], value: str) -> bool:
        self._left -= 1
        edges = [0, *(edge for span in spans for edge in span), len(self._example)]
        between = (self._example[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))
        return self._left > 0 and self._rules(value.join(between)) == self._shape
