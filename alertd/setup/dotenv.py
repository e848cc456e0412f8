"""What an application's .env file says about its database and its mail.

Frameworks read the same line in different ways, and python-dotenv in yet another: it expands
within single quotes, and keeps the backslash of `\\$`. With a password, that matters.
"""

import re
from dataclasses import dataclass, replace
from io import TextIOWrapper
from pathlib import Path
from urllib.parse import quote

from alertd.config.urls import DatabaseUrl
from alertd.errors import AlertdError
from alertd.logs.opening import PathCheck, open_regular

_LARGEST = 1024 * 1024
_LONGEST_VALUE = 4096  # of use here; values that refer to others could double with each line
# One variable, as in: export DB_PASSWORD="a secret"
_ASSIGNMENT = re.compile(
    r"""
    ^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*  # its name
    (?: "((?:[^"\\]|\\.)*+)"                    # and its value: in double quotes,
      | '([^']*)'                               # in single quotes,
      | ([^\n]*)                                # or bare, with any comment after it
    )
    """,
    re.MULTILINE | re.VERBOSE,
)


@dataclass(frozen=True)
class Dialect:
    """One framework's rules for comments, references and escapes in a .env file."""

    comment: str  # a pattern for what begins a comment after a bare value
    reference: str  # a pattern for a reference to another variable
    escapes: tuple[str, str]  # what a backslash acts on in a bare value, and within double quotes
    keeps_unknown: bool  # a reference to one that is not set stays as it is written


LARAVEL = Dialect(
    comment="#",
    reference=r"\$\{(?P<name>\w+)\}",  # only ${NAME}
    escapes=("(?!)", r'["\\$nrt]'),
    keeps_unknown=True,
)
SYMFONY = Dialect(
    comment=r"[ \t]#",
    # $NAME, ${NAME}, ${NAME:-default} or ${NAME:=default}
    reference=r"\$(?P<brace>\{)?(?P<name>[A-Za-z]\w*)(?(brace)(?::[-=](?P<default>[^}]*))?\})",
    escapes=(r"[\\$]", r'["\\$nr]'),
    keeps_unknown=False,
)
OTHERS = replace(SYMFONY, keeps_unknown=True)


@dataclass(frozen=True)
class DotEnv:
    """The variables of an application's .env file, and the directory that the file is in."""

    values: dict[str, str]
    directory: Path

    @classmethod
    def read(cls, path: Path, path_check: PathCheck | None = None) -> "DotEnv":
        """Reads a .env file by the rules of the framework that it seems to belong to."""
        text, directory = read_text(path, path_check), path.absolute().parent
        if (directory / "artisan").exists() or re.search("(?m)^(APP_KEY|DB_CONNECTION)=", text):
            return cls(parse(text, LARAVEL, {}), directory)
        if (directory / "symfony.lock").exists() or re.search("(?m)^APP_SECRET=|%kernel\\.", text):
            return cls(_as_symfony(path.absolute(), text, path_check), directory)
        return cls(parse(text, OTHERS, {}), directory)

    def database(self, given: str | None = None) -> DatabaseUrl | None:
        """The database URL that is `given`, or else the .env file's own, with a password.

        A URL without a password gets the file's. Returns None if there is no URL, and raises
        `ValueError` for a bad one.
        """
        if not (given or self.url):
            return None
        url = DatabaseUrl.parse(given or self.url, Path.cwd() if given else self.directory)
        if url.password or url.backend == "sqlite":
            return url
        own = DatabaseUrl.parse(self.url, self.directory).password if given and self.url else ""
        return replace(url, password=self.database_password or own)

    def first(self, *names: str) -> str:
        """The value of the first of these variables that is set and not "null", or else ""."""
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
        """The file's database URL, whole or put together from Laravel's DB_ variables, or ""."""
        if whole := self.first("DATABASE_URL", "DB_URL"):
            return whole
        scheme, name = self.first("DB_CONNECTION"), self.first("DB_DATABASE")
        if scheme == "sqlite":
            return f"sqlite:///{name or 'database/database.sqlite'}"
        if not scheme:
            return ""
        user, port = quote(self.first("DB_USERNAME"), safe=""), self.first("DB_PORT")
        if socket := self.first("DB_SOCKET"):
            host = quote(socket, safe="")
        elif port:
            host = f"{self.first('DB_HOST')}:{port}"
        else:
            host = self.first("DB_HOST")
        return f"{scheme}://{user}@{host}/{quote(name, safe='')}"


def parse(text: str, dialect: Dialect, earlier: dict[str, str]) -> dict[str, str]:
    """The variables in the text of a .env file, added to `earlier` ones that it may refer to."""
    values = dict(earlier)

    def expand(match: re.Match[str]) -> str:
        """The text that an escape, or a reference to a variable, stands for."""
        if match["escaped"]:
            return {"n": "\n", "r": "\r", "t": "\t"}.get(match["escaped"], match["escaped"])
        unknown = "" if match["name"] in values or not dialect.keeps_unknown else match[0]
        return values.get(match["name"]) or match.groupdict().get("default") or unknown

    for name, double, single, bare in _ASSIGNMENT.findall(text):
        bare = re.split(dialect.comment, f" {bare}")[0].strip()
        pattern = rf"\\(?P<escaped>{dialect.escapes[bool(double)]})|{dialect.reference}"
        value = single or re.sub(pattern, expand, (double or bare)[:_LONGEST_VALUE])
        values[name] = value[:_LONGEST_VALUE]
    return values


def _as_symfony(path: Path, text: str, path_check: PathCheck | None) -> dict[str, str]:
    """The variables of a .env file as Symfony reads them, with the files that override it.

    The parameters that Doctrine's URL may hold, such as %kernel.project_dir%, are filled in.
    """
    values = parse(text, SYMFONY, {})
    for suffix in (".local", ".{}", ".{}.local"):
        override = Path(f"{path}{suffix.format(quote(values.get('APP_ENV', 'dev'), safe=''))}")
        if override.is_file():
            values = parse(read_text(override, path_check), SYMFONY, values)
    parameters = {
        "%kernel.project_dir%": str(path.parent),
        "%kernel.environment%": values.get("APP_ENV", "dev"),
        "%%": "%",
    }
    url = re.sub("|".join(parameters), lambda p: parameters[p[0]], values.get("DATABASE_URL", ""))
    return values | {"DATABASE_URL": url}


def read_text(path: Path, path_check: PathCheck | None, errors: str = "strict") -> str:
    """The text of a UTF-8 file of up to 1 MiB. Raises `AlertdError` if it cannot be read.

    With a `path_check`, only a regular file that passes it is read. Without one, the file is
    one that the user has named, and may be a pipe.
    """
    try:
        opened = open_regular(path, path_check) if path_check else path.open("rb")
        with TextIOWrapper(opened, encoding="utf-8-sig", errors=errors) as file:
            text = file.read(_LARGEST + 1)
    except OSError as error:
        raise AlertdError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeError:
        raise AlertdError(f"{path} is not UTF-8", "Save it as UTF-8.") from None
    if len(text) > _LARGEST:
        raise AlertdError(f"{path} is larger than 1 MiB", "Name the application's .env file.")
    return text
