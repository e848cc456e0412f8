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
_SERVER = re.compile(
    r"(?:(?P<user>[^:/?]*)(?::(?P<password>[^/?]*))?@)?"
    r"(?P<host>\[[0-9a-fA-F:.]+\]|[^:/?@\s]*)(?::(?P<port>[0-9]{1,5}))?"
    r"(?:/(?P<name>[^?@]*))?(?:\?(?P<options>.*))?"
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
        if not match or odd or "%00" in rest:
            raise ValueError(
                f'this URL cannot be read; write it like "{backend}://user:password@host:port/'
                'database", with any / ? or % in the password as %2F %3F or %25'
            )
        options = {key: unquote(value) for key, _, value in pairs if key and key not in _FOREIGN}
        return cls(
            backend,
            name=options.pop("dbname", unquote(match["name"] or "")),
            host=options.pop("host", unquote(match["host"].strip("[]"))),
            port=int(match["port"]) if match["port"] else None,
            user=options.pop("user", unquote(match["user"] or "")),
            password=options.pop("password", unquote(match["password"] or "")),
            options=tuple(options.items()),
        )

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
        host = f"[{self.host}]" if ":" in self.host else quote(self.host, safe="")
        port = f":{self.port}" if self.port else ""
        options = f"?{urlencode(self.options, safe='/', quote_via=quote)}" if self.options else ""
        return f"{self.backend}://{user}{host}{port}/{quote(self.name, safe='')}{options}"
