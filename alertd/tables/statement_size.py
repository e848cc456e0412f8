"""How many rows a statement can take, and still be short."""

SHORT = 0.02  # seconds


class StatementSize:
    """The number of rows for the next statement, adjusted so that each takes about 20 ms."""

    def __init__(self, rows: int = 100) -> None:
        self.rows = rows
        self._least = 1
        self._slow: tuple[int, float] | None = None  # the first of a run of slow statements

    def note(self, rows: int, took: float) -> None:
        """Adjusts the size, after a statement over `rows` rows has taken `took` seconds."""
        self._slow = (self._slow or (rows, took)) if took > SHORT else None
        if self._slow and rows <= self._slow[0] / 2 and took > self._slow[1] * 0.8:
            self._least = self._slow[0]  # fewer rows are no quicker, as over a slow network
        self.rows = max(round(rows * min(SHORT / max(took, 1e-6), 4)), self._least)
