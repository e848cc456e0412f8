"""What an application's .env file says about its database and its mail."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from alertd.errors import AlertdError

_LARGEST = 1024 * 1024
_LINE = re.compile(
    r"""^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*
    (?:"((?:[^"\\]|\\.)*+)" | '([^']*)' | ([^\n]*))""",
    re.MULTILINE | re.VERBOSE,
)


@dataclass(frozen=True)
class DotEnv:
    values: dict[str, str]
    directory: Path

    @classmethod
    def read(cls, path: Path) -> "DotEnv":
        try:
            with path.open(encoding="utf-8-sig") as file:
                text = file.read(_LARGEST + 1)
        except OSError as error:
            raise AlertdError(f"cannot read {path}: {error.strerror}") from None
        except UnicodeError:
            raise AlertdError(f"{path} is not UTF-8", "Save it as UTF-8.") from None
        if len(text) > _LARGEST:
            raise AlertdError(f"{path} is larger than 1 MiB", "Name the application's .env file.")
        values: dict[str, str] = {}

        def expand(match: re.Match[str]) -> str:
            return match[1] or values.get(match[2].strip("{}"), match[0])

        for name, double, single, bare in _LINE.findall(text):
            bare = re.split(r"[ \t]#", bare)[0].strip()
            values[name] = (
                single
                or re.sub(r'\\(["\\$])|\$(\{\w+\}|\w+)', expand, double)
                or re.sub(r"()\$(\{\w+\}|\w+)", expand, bare)
            )
        return cls(values, path.absolute().parent)

    def first(self, *names: str) -> str:
        found = (self.values.get(name, "") for name in names)
        return next((value for value in found if value not in ("", "null")), "")

    @property
    def database_password(self) -> str:
        names = "DB_PASSWORD DB_PASS DATABASE_PASSWORD PGPASSWORD POSTGRES_PASSWORD MYSQL_PASSWORD"
        return self.first(*names.split(), "MYSQL_PWD", "MARIADB_PASSWORD")

    @property
    def smtp_password(self) -> str:
        return self.first("SMTP_PASSWORD", "SMTP_PASS", "MAIL_PASSWORD", "EMAIL_HOST_PASSWORD")

    @property
    def url(self) -> str:
        """Whole, or from the parts that Laravel keeps."""
        if whole := self.first("DATABASE_URL", "DB_URL"):
            return whole
        scheme, name = self.first("DB_CONNECTION"), self.first("DB_DATABASE")
        if scheme == "sqlite":
            return f"sqlite:///{name or 'database/database.sqlite'}"
        if not scheme:
            return ""
        user, port = quote(self.first("DB_USERNAME"), safe=""), self.first("DB_PORT")
        host = quote(self.first("DB_SOCKET"), safe="") or self.first("DB_HOST") + (
            port and f":{port}"
        )
        return f"{scheme}://{user}@{host}/{quote(name, safe='')}"
