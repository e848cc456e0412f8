"""Deleted rows, as compressed JSON Lines.

Each batch becomes a whole file before its delete commits, so no crash leaves a file that cannot
be read. Those files are then joined, which for gzip is just putting them end to end.
"""

import gzip
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from alertd import access, atomic
from alertd.errors import Outage

_JOINED_SIZE = 64 * 1024 * 1024
_MOST_LOOSE = 500


class Archive:
    def __init__(self, directory: Path, name: str, now: float) -> None:
        self._directory = directory
        self._stem = (
            f"{name}-{datetime.fromtimestamp(now, UTC):%Y%m%dT%H%M%SZ}-{secrets.token_hex(2)}"
        )
        self._draft = directory / f".{name}.draft"
        self._files = 0
        self._latest: Path | None = None  # whose delete may yet be rolled back
        self._loose: list[Path] = []

    def inspect(self) -> None:
        if advice := access.advice(self._directory, write=True):
            raise Outage(f"cannot write the archive in {self._directory}", advice)

    def store(self, lines: Iterable[str]) -> int:
        """Returns how many there were, once they are safely on disk."""
        chunks, count = _chunks(lines), 0
        if (first := next(chunks))[1]:
            path = self._directory / f"{self._stem}-{self._files + 1:06}.jsonl.gz"
            with (
                self._explained(),
                self._writing(path) as file,
                gzip.GzipFile("", "wb", compresslevel=3, fileobj=file) as packed,
            ):
                for chunk, size in chain([first], chunks):
                    packed.write(chunk)
                    count += size
            self._files, self._latest = self._files + 1, path
        return count

    def retract(self) -> None:
        """The rows that were stored last have certainly not been deleted."""
        if self._latest:
            with suppress(OSError):  # then they are in the archive twice
                self._latest.unlink()
            self._latest = None

    def settle(self, *, for_good: bool) -> None:
        """The rows that were stored last have been deleted."""
        if self._latest:
            self._loose.append(self._latest)
            self._latest = None
        with self._explained():
            size = sum(path.stat().st_size for path in self._loose)
            if not (for_good or size >= _JOINED_SIZE or len(self._loose) >= _MOST_LOOSE):
                return
            loose, self._loose = self._loose, []
            if len(loose) > 1:
                with self._writing(loose[0]) as file:
                    for path in loose:
                        with path.open("rb") as part:
                            shutil.copyfileobj(part, file)
                for path in loose[1:]:
                    path.unlink()

    def _writing(self, path: Path) -> AbstractContextManager[BinaryIO]:
        if not self._directory.is_dir():
            self._directory.mkdir(0o700, parents=True)
            atomic.sync(self._directory.parent)
        return atomic.writing(path, 0o600, self._draft)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Outage(
                f"cannot write the archive in {self._directory}: {error.strerror}",
                access.advice(self._directory, write=True),
            ) from None


def _chunks(lines: Iterable[str]) -> Iterator[tuple[bytes, int]]:
    """A few large writes cost far less than many small ones."""
    chunk, size = [], 0
    for line in lines:
        chunk.append(line)
        size += len(line)
        if size > 200_000:
            yield "\n".join([*chunk, ""]).encode(errors="backslashreplace"), len(chunk)
            chunk, size = [], 0
    yield "\n".join([*chunk, ""]).encode(errors="backslashreplace"), len(chunk)
