"""Logs: one JSON object a line, on stderr."""

import logging
import os
import sys

from pythonjsonlogger.json import JsonFormatter

_PRIORITIES = {"CRITICAL": 2, "ERROR": 3, "WARNING": 4, "INFO": 6, "DEBUG": 7}


class _Formatter(JsonFormatter):
    """Formats a log record as one line of JSON, with a priority prefix if it is for the journal."""

    def __init__(self, *, for_journal: bool) -> None:
        super().__init__(
            "%(levelname)s %(message)s",
            rename_fields={"levelname": "level"},
            # The journal has its own times.
            timestamp=False if for_journal else "time",
            json_ensure_ascii=False,
        )
        self._for_journal = for_journal

    def format(self, record: logging.LogRecord) -> str:
        line = super().format(record)
        # journald strips this prefix and makes it the priority, for `journalctl -p`.
        return f"<{_PRIORITIES.get(record.levelname, 6)}>{line}" if self._for_journal else line


def configure(*, verbose: bool) -> None:
    """Sends this process's logs and warnings to stderr, as JSON lines."""
    handler = logging.StreamHandler()
    stream = os.fstat(sys.stderr.fileno())
    # The variable alone proves nothing: it is inherited by shells that redirect.
    for_journal = os.environ.get("JOURNAL_STREAM") == f"{stream.st_dev}:{stream.st_ino}"
    handler.setFormatter(_Formatter(for_journal=for_journal))
    logging.basicConfig(handlers=[handler], level=logging.ERROR, force=True)
    logging.getLogger("alertd").setLevel(logging.DEBUG if verbose else logging.INFO)
    logging.captureWarnings(True)
