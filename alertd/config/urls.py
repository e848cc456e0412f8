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
_FOREIGN = (
    "serverVersion charset encoding schema pool reconnect pgbouncer connection_limit pool_timeout"
).split()
_IPV6 = "[0-9a-fA-F:.]+"
_HOST = rf"(\[{_IPV6}\]|[^:/?@,\s\[\]]*)(?::([0-9]{{1,5}}))?"
_SERVER = re.compile(
    r"(?:(?P<user>[^:/?]*)(?::(?P<password>[^/?]*))?@)?"
    rf"(?P<hosts>{_HOST}(?:,{_HOST})*)(?:/(?P<name>[^?@]*))?(?:\?(?P<options>.*))?"
)


@dataclass(frozen=True)
class DatabaseUrl:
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
        """No message of this method quotes the URL: a broken one may hold a password anywhere."""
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
        pairs = [pair.partition("=") for pair in ((match and match["options"]) or "").split("&")]
        odd = any(key and not re.fullmatch(r"[\w-]+=", key + eq) for key, eq, _ in pairs)
        if not match or odd or "\0" in unquote(rest):
            raise ValueError(
                f'this URL cannot be read; write it like "{backend}://user:password@host:port/'
                'database", with any / ? or % in the password as %2F %3F or %25'
            )
        options = {key: unquote(value) for key, _, value in pairs if key and key not in _FOREIGN}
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
        return [(self.host, self.port), *self.standbys]

    @property
    def is_local(self) -> bool:
        """A file or a socket, which means something else on each host."""
        if self.backend == "mysql" and self.host == "localhost" and not self.port:
            return True
        return not self.host or self.host.startswith("/") or "unix_socket" in dict(self.options)

    def without_password(self) -> str:
        if self.backend == "sqlite":
            return f"sqlite:///{self.name}"
        user = f"{quote(self.user, safe='')}@" if self.user else ""
        hosts = ",".join(_written(*server) for server in self.servers)
        options = f"?{urlencode(self.options, safe='/', quote_via=quote)}" if self.options else ""
        return f"{self.backend}://{user}{hosts}/{quote(self.name, safe='')}{options}"


def _server(written: str) -> tuple[str, int | None]:
    [(host, port), *_] = re.findall(_HOST, written)
    return unquote(host.strip("[]")), int(port) or None if port else None


def _written(host: str, port: int | None) -> str:
    name = f"[{host}]" if ":" in host and re.fullmatch(_IPV6, host) else quote(host, safe="")
    return f"{name}:{port}" if port else name
