"""How many rows fit a transaction, going by how long the last ones took."""

from alertd.databases.errors import TooSlow
from alertd.databases.session import STATEMENT_TIMEOUT

_TARGET = 0.1  # seconds
_FEWEST, _FIRST, _MOST = 1, 500, 150_000


class SliceSize:
    """The number of rows for the next slice, adjusted so that a slice takes about 100 ms."""

    def __init__(self, *, start_smallest: bool = False) -> None:
        self.rows = _FEWEST if start_smallest else _FIRST
        # What even the smallest slice costs, as with thousands of partitions to plan for.
        self._overhead = 0.0

    @property
    def timeout(self) -> float:
        """The seconds that the next slice may take.

        A slice that turns out denser than the last is given up, and made smaller. One that cannot
        be made smaller gets the usual statement timeout.
        """
        return 2 * self._target if self.rows > _FEWEST else STATEMENT_TIMEOUT

    def took(self, seconds: float) -> None:
        """Grows or shrinks the next slice, given how many seconds the last one took."""
        if self.rows == _FEWEST or seconds < self._overhead:
            self._overhead = seconds
        most_growth = 4 if seconds < _TARGET / 10 else 2
        factor = min(self._target / max(seconds, 1e-6), most_growth)
        self.rows = max(min(round(self.rows * factor), _MOST), _FEWEST)

    def timed_out(self, error: TooSlow) -> None:
        """Cuts the slice to a quarter after a timeout. Raises `error` if it is one row already."""
        if self.rows == _FEWEST:
            raise error
        self.rows = max(self.rows // 4, _FEWEST)

    @property
    def _target(self) -> float:
        """The seconds that a slice should take: 100 ms, or twice the overhead if that is more."""
        return max(_TARGET, 2 * self._overhead)
