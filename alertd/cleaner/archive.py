"""The archive, which saves deleted rows as compressed JSON Lines.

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

# Batches' files are joined once they have this many bytes in all, or are this many.
_JOINED_SIZE = 64 * 1024 * 1024
_MOST_UNJOINED = 500


class Archive:
    """The files in `directory` to which one run writes rows before it deletes them."""

    def __init__(self, directory: Path, name: str, now: float) -> None:
        self._directory = directory
        self._stem = (
            f"{name}-{datetime.fromtimestamp(now, UTC):%Y%m%dT%H%M%SZ}-{secrets.token_hex(2)}"
        )
        self._draft = directory / f".{name}.draft"
        self._files = 0
        self._latest: Path | None = None  # the file of a batch whose delete may yet be rolled back
        self._unjoined: list[Path] = []  # the files of batches that are deleted, but not yet joined

    def require_writable(self) -> None:
        """Raises `Outage`, with the fix, if alertd may not write in the archive's directory."""
        if advice := access.advice(self._directory, write=True):
            raise Outage(f"cannot write the archive in {self._directory}", advice)

    def store(self, lines: Iterable[str]) -> int:
        """Writes a batch of rows, as lines of JSON, to a new file, and returns how many they were.

        When it returns, the rows are safely on disk.
        """
        chunks, count = _chunks(lines), 0
        first_chunk, first_count = next(chunks)
        if first_count:
            path = self._directory / f"{self._stem}-{self._files + 1:06}.jsonl.gz"
            with (
                self._errors_as_outages(),
                self._writing(path) as file,
                gzip.GzipFile("", "wb", compresslevel=3, fileobj=file) as packed,
            ):
                for chunk, size in chain([(first_chunk, first_count)], chunks):
                    packed.write(chunk)
                    count += size
            self._files, self._latest = self._files + 1, path
        return count

    def retract(self) -> None:
        """Removes the last batch's file. Only for rows that have certainly not been deleted."""
        if self._latest:
            with suppress(OSError):  # then they are in the archive twice
                self._latest.unlink()
            self._latest = None

    def confirm(self, *, is_last: bool) -> None:
        """Notes that the last batch's rows have been deleted, so that its file stays.

        The batches' files are joined into one when they are large or many, and after the run's last
        task (`is_last`).
        """
        if self._latest:
            self._unjoined.append(self._latest)
            self._latest = None
        with self._errors_as_outages():
            size = sum(path.stat().st_size for path in self._unjoined)
            if not (is_last or size >= _JOINED_SIZE or len(self._unjoined) >= _MOST_UNJOINED):
                return
            paths, self._unjoined = self._unjoined, []
            if len(paths) > 1:
                with self._writing(paths[0]) as file:
                    for path in paths:
                        with path.open("rb") as part:
                            shutil.copyfileobj(part, file)
                for path in paths[1:]:
                    path.unlink()

    def _writing(self, path: Path) -> AbstractContextManager[BinaryIO]:
        """Opens a private file that appears at `path` only when whole. Creates the directory."""
        if not self._directory.is_dir():
            self._directory.mkdir(0o700, parents=True)
            atomic.sync(self._directory.parent)
        return atomic.writing(path, 0o600, self._draft)

    @contextmanager
    def _errors_as_outages(self) -> Iterator[None]:
        """Turns an `OSError` into an `Outage` that names the archive's directory and the fix."""
        try:
            yield
        except OSError as error:
            raise Outage(
                f"cannot write the archive in {self._directory}: {error.strerror}",
                access.advice(self._directory, write=True),
            ) from None


def _chunks(lines: Iterable[str]) -> Iterator[tuple[bytes, int]]:
    """The lines, joined into chunks of about 200 kB, each with its number of lines.

    A few large writes cost far less than many small ones. The last chunk may be empty.
    """
    chunk, size = [], 0
    for line in lines:
        chunk.append(line)
        size += len(line)
        if size > 200_000:
            yield "\n".join([*chunk, ""]).encode(errors="backslashreplace"), len(chunk)
            chunk, size = [], 0
    yield "\n".join([*chunk, ""]).encode(errors="backslashreplace"), len(chunk)
