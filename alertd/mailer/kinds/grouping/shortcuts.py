"""Finding a message's shape by templates of earlier messages, far faster than the rules can.

In a storm, most differ from an earlier one only in their values. The messages of a shape that keeps
coming are made a template. Templates are joined in a few patterns, whose last group says which has
matched.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import groupby, takewhile
from operator import eq
from typing import NamedTuple

from alertd.mailer.kinds.grouping.templates import template_of

_FIRST_DUE = 24  # messages of a shape for its first template, and twice as many for each next one
_TRIALS_PER_MESSAGE = 4  # which bounds what a template costs by what its shape has cost so far
_MOST_TRIALS = 400
_FEWEST_EXAMPLES = 3  # in one batch, to show what varies
_MOST_EXAMPLES = 16
_FIRST_SLICE = 50  # messages that are shaped by the rules, before templates are made
_LONGEST_SLICE = 400
_MOST_SHAPES = 2_000  # that are counted
_MOST_TEMPLATES = 300
_MOST_ATOMS = 150_000  # in all of them
_FEW_ATOMS = 5_000  # which take no time to compile again
_MISSES_TO_RESET = 50_000  # after so many, a full set of templates makes way for new ones


class Template(NamedTuple):
    """A pattern for messages that have one shape."""

    atoms: list[str]
    shape: str  # of what matches it


class Shortcuts:
    """A cache of the shapes that `rules` gives, which also knows messages with other values."""

    def __init__(self, rules: Callable[[str], str]) -> None:
        self._rules = rules
        self._forget()

    def shapes(self, messages: Sequence[str]) -> list[str]:
        """The shape of each message, as the rules would give it."""
        shapes, size = self._known(messages), _FIRST_SLICE
        unknown = [n for n, shape in enumerate(shapes) if shape is None] if None in shapes else []
        seen, examples = dict[str, str](), defaultdict[str, list[str]](list)
        while unknown:
            now, unknown, size = unknown[:size], unknown[size:], min(2 * size, _LONGEST_SLICE)
            for number in now:
                if (message := messages[number]) not in seen:
                    seen[message] = self._rules(message)
                shapes[number] = seen[message]
                examples[seen[message]].append(message)
            if self._learn([seen[messages[number]] for number in now], examples):
                known = self._patterns[-1].shapes([messages[number] for number in unknown])
                for number, shape in zip(unknown, known, strict=True):
                    shapes[number] = shape
                unknown = [number for number in unknown if shapes[number] is None]
        return shapes  # type: ignore[return-value]

    def _forget(self) -> None:
        self._patterns: list[_Pattern] = []  # the largest first
        self._misses = Counter[int]()  # by the hash of their shape
        self._due: dict[int, int] = {}  # the misses at which a shape gets a further template
        self._last_example: dict[str, str] = {}  # of each shape that has a template
        self._missed = 0

    def _known(self, messages: Sequence[str]) -> list[str | None]:
        if not self._patterns:
            return [None] * len(messages)
        shapes = self._patterns[0].shapes(messages)
        for pattern in self._patterns[1:]:
            unknown = [number for number, shape in enumerate(shapes) if shape is None]
            known = pattern.shapes([messages[number] for number in unknown])
            for number, shape in zip(unknown, known, strict=True):
                shapes[number] = shape
        return shapes

    def _learn(self, missed: Sequence[str], examples: dict[str, list[str]]) -> bool:
        """Makes templates for the shapes that are often missed. Returns whether it has made any."""
        self._missed += len(missed)
        if len(self._misses) > _MOST_SHAPES:
            self._misses.clear()
            self._due.clear()
        self._misses.update(map(hash, missed))
        new: list[Template] = []
        for shape in dict.fromkeys(missed):
            misses = self._misses[hash(shape)]
            is_due = misses >= self._due.get(hash(shape), _FIRST_DUE)
            if not is_due or len(examples[shape]) < _FEWEST_EXAMPLES:
                continue
            if self._has_room(new, examples[shape][-1]):
                self._due[hash(shape)] = 2 * misses
                new.append(self._template(shape, examples.pop(shape), misses))
            elif self._missed > _MISSES_TO_RESET:
                self._forget()
                return False
        if new:
            self._add(new)
        return bool(new)

    def _has_room(self, new: Sequence[Template], example: str) -> bool:
        templates = len(new) + sum(len(pattern.templates) for pattern in self._patterns)
        atoms = _size(new) + sum(pattern.size for pattern in self._patterns)
        return templates < _MOST_TEMPLATES and atoms + len(example) <= _MOST_ATOMS

    def _template(self, shape: str, messages: list[str], misses: int) -> Template:
        examples = messages[::-1][:_MOST_EXAMPLES]
        if shape in self._last_example:  # which shows what varies slowly, as a date does
            examples.append(self._last_example[shape])
        self._last_example[shape] = examples[0]
        trials = min(_TRIALS_PER_MESSAGE * misses, _MOST_TRIALS)
        return Template(template_of(examples, self._rules, trials), shape)

    def _add(self, templates: list[Template]) -> None:
        """Compiles templates into a pattern, together with those of patterns that have a like size.

        So each template is seldom compiled again.
        """
        while self._patterns and self._patterns[-1].size <= max(2 * _size(templates), _FEW_ATOMS):
            templates = self._patterns.pop().templates + templates
        self._patterns.append(_Pattern(templates))


class _Pattern:
    """Some templates, compiled as one regular expression."""

    def __init__(self, templates: list[Template]) -> None:
        self.templates = templates
        self.size = _size(templates)
        self._by_group: dict[int | None, str] = {}
        self._match = re.compile(_tree(sorted(templates), 0, self._by_group)).fullmatch
        re.purge()  # or its cache would keep hundreds of these

    def shapes(self, messages: Sequence[str]) -> list[str | None]:
        """For each message, the shape of the template that matches it, or None."""
        by_group = self._by_group
        return [found and by_group[found.lastindex] for found in map(self._match, messages)]


def _size(templates: Sequence[Template]) -> int:
    return sum(len(template.atoms) for template in templates)


def _tree(templates: Sequence[Template], done: int, by_group: dict[int | None, str]) -> str:
    """A pattern for sorted templates after their first `done` atoms, with shared starts joined."""
    branches = []
    for _, group in groupby(templates, lambda template: template.atoms[done : done + 1]):
        alike = list(group)
        first, last = alike[0].atoms, alike[-1].atoms
        shared = first[: sum(takewhile(bool, map(eq, first, last)))]
        if first == last:
            by_group[len(by_group) + 1] = alike[0].shape
            branches.append(f"{''.join(shared[done:])}()")
        else:
            branches.append(f"{''.join(shared[done:])}(?:{_tree(alike, len(shared), by_group)})")
    return "|".join(branches)
