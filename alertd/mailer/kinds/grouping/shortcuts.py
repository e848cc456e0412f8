"""Recognising messages as like earlier ones, far faster than the rules can shape them.

In a storm, most differ from an earlier one only in their values. A message whose shape keeps coming
is made a template, and all templates are one pattern, whose last group says which has matched.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import groupby, takewhile
from operator import eq

from alertd.mailer.kinds.grouping.templates import template_of

_WORTH_IT = 16  # messages of a shape for its first template, and twice as many for each further one
_FIRST_SLICE = 400  # messages that are shaped by the rules, before the templates are tried again
_MOST_SHAPES = 2_000  # that are counted
_MOST_TEMPLATES = 300
_MOST_ATOMS = 150_000  # in all of them
_PATIENCE = 50_000  # messages that fit none, after which full templates make way for new ones

Template = tuple[list[str], str]  # its atoms, and the shape of what matches it


class Shortcuts:
    def __init__(self, rules: Callable[[str], str]) -> None:
        self._rules = rules
        self._misses = Counter[int]()  # by the hash of their shape
        self._missed = 0
        self._templates: list[Template] = []
        self._compile()

    def shapes(self, messages: Sequence[str]) -> list[str]:
        """What the rules give for each."""
        shapes, size = self._known(messages), _FIRST_SLICE
        unknown = [n for n, shape in enumerate(shapes) if shape is None] if None in shapes else []
        while unknown:
            now, unknown, size = unknown[:size], unknown[size:], 2 * size
            templates, seen = len(self._templates), dict[str, str]()
            for number in now:
                if (message := messages[number]) not in seen:
                    seen[message] = self._rules(message)
                shapes[number] = seen[message]
                self._note(message, seen[message])
            if len(self._templates) != templates:
                self._compile()
                for number, shape in zip(
                    unknown, self._known([messages[n] for n in unknown]), strict=True
                ):
                    shapes[number] = shape
                unknown = [number for number in unknown if shapes[number] is None]
        return shapes  # type: ignore[return-value]

    def _known(self, messages: Sequence[str]) -> list[str | None]:
        match, by_group = self._compiled
        return [found and by_group[found.lastindex] for found in map(match, messages)]

    def _note(self, message: str, shape: str) -> None:
        self._missed += 1
        if len(self._misses) > _MOST_SHAPES:
            self._misses.clear()
        self._misses[hash(shape)] += 1
        times, rest = divmod(self._misses[hash(shape)], _WORTH_IT)
        if (
            rest
            or times.bit_count() != 1
            or any(shape == s for _, s in self._templates[self._done :])
        ):
            return
        size = sum(len(atoms) for atoms, _ in self._templates) + len(message)
        if size <= _MOST_ATOMS and len(self._templates) < _MOST_TEMPLATES:
            self._templates.append((template_of(message, self._rules), shape))
        elif self._missed > _PATIENCE:
            self._templates, self._missed = [], 0
            self._misses.clear()

    def _compile(self) -> None:
        by_group: dict[int | None, str] = {}
        pattern = re.compile(_tree(sorted(self._templates), 0, by_group) or "(?!)")
        re.purge()  # or its cache would keep hundreds of these
        self._compiled, self._done = (pattern.fullmatch, by_group), len(self._templates)


def _tree(templates: Sequence[Template], done: int, by_group: dict[int | None, str]) -> str:
    """A pattern for what follows the first `done` atoms, with what templates share said once."""
    branches = []
    for _, group in groupby(templates, lambda template: template[0][done : done + 1]):
        alike = list(group)
        first, last = alike[0][0], alike[-1][0]
        shared = first[: sum(takewhile(bool, map(eq, first, last)))]
        if first == last:
            by_group[len(by_group) + 1] = alike[0][1]
            branches.append(f"{''.join(shared[done:])}()")
        else:
            branches.append(f"{''.join(shared[done:])}(?:{_tree(alike, len(shared), by_group)})")
    return "|".join(branches)
