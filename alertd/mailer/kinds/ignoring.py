"""Matching texts against a source's patterns, such as `ignore` and `match`."""

from collections.abc import Iterable, Sequence

from alertd.config.patterns import Pattern


class Patterns:
    """A user's patterns, to be matched against the texts of one batch.

    A pattern that takes too long is not tried again. From then on `in_doubt` is the answer where no
    other matches, so that the slow one hides nothing.
    """

    def __init__(self, patterns: Sequence[Pattern], *, in_doubt: bool = False) -> None:
        self._patterns = list(patterns)
        self._in_doubt = in_doubt
        self._has_failed = False

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def find(self, texts: Iterable[str]) -> bool:
        """Whether any of the patterns is found in any of the texts."""
        for text in texts:
            for pattern in list(self._patterns):
                try:
                    if pattern.search(text):
                        return True
                except TimeoutError:
                    self._patterns.remove(pattern)
                    self._has_failed = True
        return self._has_failed and self._in_doubt
