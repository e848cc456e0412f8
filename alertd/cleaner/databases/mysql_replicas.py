"""How far the replicas of a MySQL or MariaDB server are behind, which only they can say."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

from alertd.config.urls import DatabaseUrl
from alertd.databases.errors import DatabaseError
from alertd.databases.mysql.session import MysqlSession

_POLL = 0.01  # seconds


def may_replicate_rows(primary: MysqlSession) -> bool:
    """Whether the server may have a row-based replica, which looks up each deleted row itself."""
    if not primary.one("SELECT @@log_bin AND @@binlog_format <> 'STATEMENT'"):
        return False
    connected = primary.rows("SHOW GLOBAL STATUS LIKE 'Slaves_connected'")  # MariaDB's alone
    return not connected or bool(int(connected[0][1]) or primary.config.replicas)


def lag(primary: MysqlSession) -> float:
    """The seconds by which the primary's slowest replica is behind, or 0 if it has none."""
    lags = [0.0]
    for url in _urls(primary):
        with _connected(primary, url) as replica:
            lags += (channel["seconds_behind_master"] for channel in _channels(replica))
    return max(lags)


def catch_up(primary: MysqlSession, timeout: float) -> bool:
    """Waits until each replica has applied what it has received by now.

    Returns whether they all did so within `timeout` seconds.
    """
    give_up = time.monotonic() + timeout
    for url in _urls(primary):
        with _connected(primary, url) as replica:
            goals = [(c["master_log_file"], c["read_master_log_pos"]) for c in _channels(replica)]
            while any(
                (channel["relay_master_log_file"], channel["exec_master_log_pos"]) < goal
                for channel, goal in zip(_channels(replica), goals, strict=False)
            ):
                if time.monotonic() > give_up:
                    return False
                time.sleep(_POLL)
    return True


def _urls(primary: MysqlSession) -> list[DatabaseUrl]:
    """The URLs of the primary's replicas: those in the config, or else those that it lists.

    A listed replica gets the primary's login. One in the config gets the primary's password, unless
    it has its own.
    """
    own = primary.config.url
    if named := primary.config.replicas:
        return [replace(url, password=url.password or own.password) for url in named]
    statement, right = (
        ("SHOW REPLICA HOSTS", "REPLICATION MASTER ADMIN")
        if primary.is_mariadb
        else ("SHOW REPLICAS", "REPLICATION SLAVE")
    )
    fix = "Name them as `replicas` in the [database.NAME]"
    try:
        listed = primary.rows(statement)
    except DatabaseError as error:
        grant = f"GRANT {right} ON *.* TO {primary.account};"
        raise type(error)(
            f"cannot list the replicas: {error.cause}", f"{fix}, or run: {grant}"
        ) from None
    if not all(host for _, host, *_ in listed):
        raise DatabaseError("a replica has not told the server its address", f"{fix}.")
    options = tuple(option for option in own.options if "socket" not in option[0])
    return [
        replace(own, name="", host=host, port=port, options=options) for _, host, port, *_ in listed
    ]


@contextmanager
def _connected(primary: MysqlSession, url: DatabaseUrl) -> Iterator[MysqlSession]:
    """A session on the replica at `url`. A database error in the block names that replica."""
    config = primary.config.model_copy(update={"url": url})
    if url.password != primary.config.url.password:
        config = config.model_copy(update={"password_file": None})
    try:
        with closing(MysqlSession(config)) as replica:
            yield replica
    except DatabaseError as error:  # whatever its sort, the primary is not at fault
        raise DatabaseError(
            f"cannot tell how far {url.without_password()} is behind: {error.cause}",
            error.fix or "See `replicas` in the [database.NAME].",
        ) from None


def _channels(replica: MysqlSession) -> list[dict[str, Any]]:
    """The status of each replication channel that a replica follows, under MariaDB's names.

    Raises `DatabaseError` if it is not replicating.
    """
    statement, right = (
        ("SHOW ALL REPLICAS STATUS", "SLAVE MONITOR")
        if replica.is_mariadb
        else ("SHOW REPLICA STATUS", "REPLICATION CLIENT")
    )
    try:
        names, rows = replica.column_names(statement), replica.rows(statement)
    except DatabaseError as error:
        fix = f"Run: GRANT {right} ON *.* TO {replica.account};"
        raise DatabaseError(error.cause, error.fix or fix) from None
    names = [name.lower().replace("source", "master") for name in names]
    channels = [dict(zip(names, row, strict=True)) for row in rows]
    if not channels or any(channel["seconds_behind_master"] is None for channel in channels):
        raise DatabaseError("it is not replicating", "Start it, or leave it out of `replicas`.")
    return channels
