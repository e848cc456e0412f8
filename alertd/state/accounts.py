"""The account of each watch: which rows it has counted."""

import asyncio
from collections.abc import Callable, Iterable
from functools import partial

from alertd.state.store import Store, Transaction
from alertd.tables.account import Account, ChunkSummary
from alertd.tables.marks import Digest, Mark


def summaries(tx: Transaction, source: str) -> list[ChunkSummary]:
    """The summary of each chunk that is stored of a watch's account."""
    rows = tx.execute("SELECT low, present, total, expires FROM account WHERE source = ?", source)
    return [
        ChunkSummary(int(low), Digest(present, total), day) for low, present, total, day in rows
    ]


def opened(store: Store, source: str, known: Iterable[ChunkSummary]) -> Account:
    """A watch's account with the given summaries, which loads its chunks from the state as needed.

    Call this on the event loop, and use the account on another thread, since it waits for the loop.
    """
    return Account(known, partial(_load, store, source, asyncio.get_running_loop()))


def opener(store: Store, source: str) -> Callable[[], Account]:
    """A function that opens a watch's account as the state has it at the time of the call.

    Call this on the event loop, and the function on another thread.
    """
    loop = asyncio.get_running_loop()

    def open_now() -> Account:
        read = store.read(lambda tx: summaries(tx, source))
        known = asyncio.run_coroutine_threadsafe(read, loop).result()
        return Account(known, partial(_load, store, source, loop))

    return open_now


def _load(store: Store, source: str, loop: asyncio.AbstractEventLoop, low: Mark) -> bytes | None:
    """The stored bytes of the account's chunk that begins at `low`, read through the event loop."""
    sql = "SELECT marks FROM account WHERE source = ? AND low = ?"
    read = store.read(lambda tx: tx.execute(sql, source, str(low)))
    rows = asyncio.run_coroutine_threadsafe(read, loop).result()
    return bytes(rows[0][0]) if rows else None


def keep(
    source: str, changes: Iterable[tuple[Mark, tuple[ChunkSummary, bytes] | None]], tx: Transaction
) -> None:
    """Stores the changed chunks of a watch's account, and deletes those that have gone."""
    for low, chunk in changes:
        tx.execute("DELETE FROM account WHERE source = ? AND low = ?", source, str(low))
        if chunk:
            summary, packed = chunk
            tx.execute(
                "INSERT INTO account (source, low, present, total, expires, marks)"
                " VALUES (?, ?, ?, ?, ?, ?)",
                *(source, str(low), *summary.digest, summary.expires, packed),
            )
