"""Database URLs. Their passwords are kept apart, so that a URL can always be shown."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal
from urllib.parse import quote, unquote, urlencode

Backend = Literal["postgresql", "mysql", "sqlite"]

_BACKENDS: dict[str, Backend] = {
    **dict.fromkeys(("postgresql", "postgres", "pgsql", "postgis"), "postgresql"),
    **dict.fromkeys(("mysql", "mysql2", "mariadb", "trilogy"), "mysql"),
    **dict.fromkeys(("sqlite", "sqlite3"), "sqlite"),
}
# What Doctrine, Prisma and Rails put in a URL for themselves.
_FRAMEWORK_OPTIONS = (
    "serverVersion charset encoding schema pool reconnect pgbouncer connection_limit pool_timeout"
).split()
_IPV6 = "[0-9a-fA-F:.]+"
_HOST = rf"(\[{_IPV6}\]|[^:/?@,\s\[\]]*)(?::([0-9]{{1,5}}))?"  # with its port, if it has one
# What follows :// in a server's URL, such as: ann:secret@db1:5432,db2/shop?sslmode=require
_SERVER = re.compile(
    r"(?:(?P<user>[^:/?]*)(?::(?P<password>[^/?]*))?@)?"  # ann:secret@
    rf"(?P<hosts>{_HOST}(?:,{_HOST})*)"  # db1:5432,db2
    r"(?:/(?P<name>[^?@]*))?"  # /shop
    r"(?:\?(?P<options>.*))?"  # ?sslmode=require
)


@dataclass(frozen=True)
class DatabaseUrl:
    """The parts of a database's URL. Its `repr` leaves out the password and the options."""

    backend: Backend
    name: str  # the database, or SQLite's file
    host: str = ""
    port: int | None = None
    user: str = ""
    password: str = field(default="", repr=False)
    options: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    standbys: tuple[tuple[str, int | None], ...] = ()  # further hosts and ports, to try in turn

    @classmethod
    def parse(cls, written: str, base: Path) -> "DatabaseUrl":
        """Parses a URL as the config or a framework writes it. Raises `ValueError` for a bad one.

        A relative SQLite path starts at `base`. No error quotes the URL, since a broken one may
        hold a password anywhere.
        """
        scheme, separator, rest = written.strip().partition("://")
        backend = _BACKENDS.get(scheme.lower().partition("+")[0])  # "+" names a driver
        if not separator or backend is None:
            raise ValueError(
                'this is no database URL; write one like "postgresql://user@host/database" '
                '(or mysql://...) or "sqlite:////absolute/path.db"'
            )
        if backend == "sqlite":
            if not rest.startswith("/") or rest in ("/", "/:memory:"):
                raise ValueError(
                    'this names no file; write "sqlite:///relative.db" or "sqlite:////absolute.db"'
                )
            return cls(backend, os.path.normpath(base / rest[1:]))
        match = _SERVER.fullmatch(rest)
        query = (match and match["options"]) or ""
        pairs = [pair.partition("=") for pair in query.split("&")]
        odd = any(key and not re.fullmatch(r"[\w-]+=", key + eq) for key, eq, _ in pairs)
        if not match or odd or "\0" in unquote(rest):
            raise ValueError(
                f'this URL cannot be read; write it like "{backend}://user:password@host:port/'
                'database", with any / ? or % in the password as %2F %3F or %25'
            )
        options = {
            key: unquote(value) for key, _, value in pairs if key and key not in _FRAMEWORK_OPTIONS
        }
        (host, port), *standbys = map(_server, match["hosts"].split(","))
        if standbys and backend != "postgresql":
            raise ValueError("only PostgreSQL takes several hosts; write one")
        return cls(
            backend,
            name=options.pop("dbname", unquote(match["name"] or "")),
            host=options.pop("host", host),
            port=port,
            user=options.pop("user", unquote(match["user"] or "")),
            password=options.pop("password", unquote(match["password"] or "")),
            options=tuple(options.items()),
            standbys=tuple(standbys),
        )

    @property
    def servers(self) -> list[tuple[str, int | None]]:
        """The host and port of each server in the URL, in the order in which they are tried."""
        return [(self.host, self.port), *self.standbys]

    @property
    def is_local(self) -> bool:
        """Whether the URL names a file or a socket, and so means something else on each host."""
        if self.backend == "mysql" and self.host == "localhost" and not self.port:
            return True
        return not self.host or self.host.startswith("/") or "unix_socket" in dict(self.options)

    def without_password(self) -> str:
        """The URL as text without its password, to be shown or written to a config."""
        if self.backend == "sqlite":
            return f"sqlite:///{self.name}"
        user = f"{quote(self.user, safe='')}@" if self.user else ""
        hosts = ",".join(_written(*server) for server in self.servers)
        options = f"?{urlencode(self.options, safe='/', quote_via=quote)}" if self.options else ""
        return f"{self.backend}://{user}{hosts}/{quote(self.name, safe='')}{options}"


def _server(written: str) -> tuple[str, int | None]:
    """The host and the port in text such as "db1:5432". The port is None if it is missing or 0."""
    [(host, port), *_] = re.findall(_HOST, written)
    return unquote(host.strip("[]")), int(port or 0) or None


def _written(host: str, port: int | None) -> str:
    """A host and its port as a URL writes them, such as "db1:5432" or "[::1]"."""
    name = f"[{host}]" if ":" in host and re.fullmatch(_IPV6, host) else quote(host, safe="")
    return f"{name}:{port}" if port else name
