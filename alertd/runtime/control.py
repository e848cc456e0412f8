"""The socket on which a daemon answers its owner: one word in, one JSON object out.

It lets `alertd status` see what an idle daemon never writes to disk.
"""

import asyncio
import os
import socket
from collections.abc import Awaitable, Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from alertd.reports import LastError
from alertd.stored import from_json, to_json


@dataclass(frozen=True)
class JobReport:
    """How one job of a daemon is doing."""

    error: str | None = None
    last_success: float | None = None
    next_run: float | None = None
    last_error: LastError | None = None
    last_audit: float | None = None  # of the table that it watches


@dataclass(frozen=True)
class Answer:
    """What a daemon says of itself."""

    pid: int
    state: str
    started: float
    summary: str
    jobs: dict[str, JobReport]  # by name
    bad_config: tuple[str, ...] = ()  # the problems for which the last reload was refused
    config: dict[str, str] = field(default_factory=dict)  # the checksums of the sections in force


async def serve(path: Path, answer: Callable[[str], Awaitable[Answer]]) -> asyncio.Server:
    """Starts listening on a Unix socket, and replies to each request with what `answer` returns.

    Only the holder of the daemon's lease may call this, since it replaces a stale socket.
    """

    async def handle(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, ValueError):
            request = await asyncio.wait_for(reader.readline(), 5)
            writer.write(to_json(await answer(request.decode().strip())).encode())
            await writer.drain()

    with _short_path(path) as short_path:
        return await asyncio.start_unix_server(handle, short_path)


def ask(path: Path, request: str, timeout: float) -> Answer | None:
    """Sends a request to a daemon's socket, and returns its answer, or None if no daemon is there.

    It raises `TimeoutError` if the daemon is there and does not answer.
    """
    try:
        with _short_path(path) as short_path, socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(timeout)
            connection.connect(short_path)
            connection.sendall(f"{request}\n".encode())
            return from_json(Answer, connection.makefile(encoding="utf-8").read())
    except BlockingIOError:  # its queue is full
        raise TimeoutError from None
    except (FileNotFoundError, NotADirectoryError, ConnectionError, ValidationError):
        return None


@contextmanager
def _short_path(path: Path) -> Iterator[str]:
    """Yields a short path to the same file, through /proc.

    A socket's path holds only 107 bytes, and a state directory's may be longer.
    """
    directory = os.open(path.parent, os.O_PATH | os.O_DIRECTORY)
    try:
        yield f"/proc/self/fd/{directory}/{path.name}"
    finally:
        os.close(directory)
