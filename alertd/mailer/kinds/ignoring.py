"""What a source's `ignore` and `match` say of some texts."""

from collections.abc import Iterable, Sequence

from alertd.config.patterns import Pattern


class Patterns:
    """For one batch. One that takes too long is not tried again, and hides nothing."""

    def __init__(self, patterns: Sequence[Pattern], *, in_doubt: bool = False) -> None:
        self._patterns = list(patterns)
        self._in_doubt = in_doubt
        self._has_failed = False

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def find(self, texts: Iterable[str]) -> bool:
        for text in texts:
            for pattern in list(self._patterns):
                try:
                    if pattern.search(text):
                        return True
                except TimeoutError:
                    self._patterns.remove(pattern)
                    self._has_failed = True
        return self._has_failed and self._in_doubt
