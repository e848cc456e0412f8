"""The socket on which a daemon answers its owner: one word in, one JSON object out.

It lets `alertd status` see what an idle daemon never writes to disk.
"""

import asyncio
import json
import os
import socket
from collections.abc import Awaitable, Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

Answer = dict[str, Any]


async def serve(path: Path, answer: Callable[[str], Awaitable[Answer]]) -> asyncio.Server:
    """Only the holder of the daemon's lease may call this, since it replaces a stale socket."""

    async def attend(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, ValueError):
            request = await asyncio.wait_for(reader.readline(), 5)
            writer.write(json.dumps(await answer(request.decode().strip())).encode())
            await writer.drain()

    with _short(path) as address:
        return await asyncio.start_unix_server(attend, address)


def ask(path: Path, request: str, timeout: float) -> Answer | None:
    """None if no daemon is there. `TimeoutError` if it is, and does not answer."""
    try:
        with _short(path) as address, socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(timeout)
            connection.connect(address)
            connection.sendall(f"{request}\n".encode())
            answer: Answer = json.load(connection.makefile("rb"))
            return answer
    except BlockingIOError:  # its queue is full
        raise TimeoutError from None
    except (FileNotFoundError, NotADirectoryError, ConnectionError, json.JSONDecodeError):
        return None


@contextmanager
def _short(path: Path) -> Iterator[str]:
    """An address holds only 107 bytes, and a state directory's path may be longer."""
    directory = os.open(path.parent, os.O_PATH | os.O_DIRECTORY)
    try:
        yield f"/proc/self/fd/{directory}/{path.name}"
    finally:
        os.close(directory)
