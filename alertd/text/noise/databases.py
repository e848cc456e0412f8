"""The noise in the databases' own logs. In an application's log, the same words are an outage."""

from alertd.text.noise import noise
from alertd.text.noise.noise import Noise

_POSTGRESQL = ("postgresql", "postgresql-csv")
_DETAILS = r"(?:\n(?:[A-Z]++:\ \ |\t).*+)*+"  # such as the statement, which may say anything
_AT = "2026-03-09 07:30:05.123 UTC [7] shop@shop"

NOISE = (
    Noise(
        reason=noise.RESTART,
        samples=(
            f"{_AT} FATAL:  terminating connection due to administrator command",
            f"{_AT} FATAL:  the database system is shutting down",
            f"{_AT} FATAL:  the database system is starting up",
        ),
        # After a crash it says "in recovery mode", or "because of crash of another server process".
        pattern=rf"""(?: the\ database\ system\ is\ (?:shutting\ down|starting\ up)
            | terminating\ (?: connection | background\ worker\ "[^"\n]*+"
                | (?:autovacuum|walreceiver)\ process | logical\ replication\ worker )
                \ due\ to\ administrator\ command ) (?![^\n]) {_DETAILS}""",
        formats=_POSTGRESQL,
    ),
    Noise(
        reason=noise.OTHER_PROTOCOL,
        samples=(
            f"{_AT} FATAL:  unsupported frontend protocol 0.0: server supports 3.0 to 3.0",
            f"{_AT} FATAL:  no PostgreSQL user name specified in startup packet",
        ),
        pattern=r"""unsupported\ frontend\ protocol\ \d | invalid\ startup\ packet\ layout
            | no\ PostgreSQL\ user\ name\ specified\ in\ startup\ packet""",
        formats=_POSTGRESQL,
    ),
    Noise(
        reason="A client guessed at a user that does not exist",
        samples=(
            f'{_AT} FATAL:  password authentication failed for user "admin"\n'
            f'{_AT} DETAIL:  Role "admin" does not exist.',
        ),
        # Any other name may be the application's, whose role has been lost.
        pattern=rf"""password\ authentication\ failed\ for\ user
            \ "(?:admin|administrator|guest|test|oracle|pgsql|psql|sa)"
            \nDETAIL:\ \ Role\ "\w++"\ does\ not\ exist\.{_DETAILS}""",
        formats=_POSTGRESQL,
    ),
    Noise(
        reason=noise.RESTART,
        samples=("2026-03-09  7:30:05 12 [ERROR] mariadbd: Server shutdown in progress",),
        pattern=r"""(?:\[MY-\d++\]\ \[Server\]\ )? (?:\S{0,100}(?:mysqld|mariadbd):\ )?
            (?:Sort\ aborted:\ )? Server\ shutdown\ in\ progress""",
        formats=("mysql", "mysql-json"),
    ),
    Noise(
        reason=noise.OTHER_PROTOCOL,
        samples=(
            "8:M 09 Mar 2026 07:30:05.123 # Possible SECURITY ATTACK detected. It looks like "
            "somebody is sending POST or Host: commands to Redis. Connection aborted.",
        ),
        pattern=r"""Possible\ SECURITY\ ATTACK\ detected\.
            | Error\ accepting\ a\ client\ connection:\ error:\w++:SSL\ routines:\w*+:
                (?:wrong\ version\ number|http\ request|unexpected\ eof)""",
        formats=("redis",),
    ),
)
