"""How many rows fit a transaction, going by how long the last ones took."""

from alertd.databases.errors import TooSlow
from alertd.databases.session import STATEMENT_TIMEOUT

_TARGET = 0.1  # seconds
_FEWEST, _FIRST, _MOST = 1, 500, 150_000


class SliceSize:
    def __init__(self, *, warily: bool = False) -> None:
        self.rows = _FEWEST if warily else _FIRST
        # What even the smallest slice costs, as with thousands of partitions to plan for.
        self._overhead = 0.0

    @property
    def timeout(self) -> float:
        """A slice that turns out denser than the last is given up, and made smaller."""
        return 2 * self._target if self.rows > _FEWEST else STATEMENT_TIMEOUT

    def took(self, seconds: float) -> None:
        if self.rows == _FEWEST or seconds < self._overhead:
            self._overhead = seconds
        factor = min(self._target / max(seconds, 1e-6), 4 if seconds < _TARGET / 10 else 2)
        self.rows = max(min(round(self.rows * factor), _MOST), _FEWEST)

    def timed_out(self, error: TooSlow) -> None:
        if self.rows == _FEWEST:
            raise error
        self.rows = max(self.rows // 4, _FEWEST)

    @property
    def _target(self) -> float:
        return max(_TARGET, 2 * self._overhead)
