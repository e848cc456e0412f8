"""The results of several statements as they arrive. psycopg would first hold all of them."""

import select
from collections.abc import Generator
from typing import Any

import psycopg
from psycopg.adapt import Transformer
from psycopg.errors import error_from_result
from psycopg.pq import ExecStatus
from psycopg.pq.abc import PGconn, PGresult

from alertd.databases.session import Rows


def one_by_one(connection: psycopg.Connection[Any], statements: str) -> Generator[Rows, None, None]:
    """Sends several statements at once, and yields the rows of each as they arrive.

    The statements must be short, and each must return rows.
    """
    link, transformer = connection.pgconn, Transformer(connection)
    link.send_query(statements.encode())
    try:
        while link.flush():
            _wait(link, select.POLLOUT)
        while (result := _next_result(link)) is not None:
            if result.status != ExecStatus.TUPLES_OK:
                raise error_from_result(result, connection.info.encoding)
            transformer.set_pgresult(result)
            yield transformer.load_rows(0, result.ntuples, tuple)
    finally:
        while not connection.closed and _next_result(link) is not None:
            pass


def _next_result(link: PGconn) -> PGresult | None:
    """Waits for the next statement's result. None when there are no more."""
    while link.is_busy():
        _wait(link, select.POLLIN)
        link.consume_input()
    return link.get_result()


def _wait(link: PGconn, event: int) -> None:
    """Blocks until the connection's socket is ready for a poll event, with no timeout.

    A server that has gone silent is dealt with by shutting the socket down.
    """
    poll = select.poll()
    poll.register(link.socket, event)
    poll.poll()
