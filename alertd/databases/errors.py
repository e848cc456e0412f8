"""How databases fail, sorted by what can be done about it."""

import re
from collections.abc import Iterable

from alertd.errors import Outage


class DatabaseError(Outage):
    """A statement failed."""

    @property
    def unquoted(self) -> str:
        """Its cause, up to where that may quote a row."""
        return re.split(r"""["']""", self.cause)[0].rstrip(": ")


class Unreachable(DatabaseError):
    """The whole database is out of reach, whatever is asked of it."""


class NoSuchLogin(Unreachable):
    """The fix creates the login, which will then need rights as well."""

    def __init__(self, cause: str, fix: str, grant: str) -> None:
        super().__init__(cause, fix)
        self._grant = grant  # a statement, with places for {rights} and {table}

    def with_grants(self, needs: Iterable[tuple[str, str]]) -> Unreachable:
        grants = (self._grant.format(rights=rights, table=table) for rights, table in needs)
        lead = self.fix if self.fix.endswith(";") else f"{self.fix} To give them, run:"
        return Unreachable(self.cause, " ".join([lead, *dict.fromkeys(grants)]))


class WrongPassword(Unreachable):
    """The server wants a password, or another one."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause, "Check the user in the url, and its password or password_file.")


class NoSuchTable(DatabaseError):
    pass


class Locked(DatabaseError):
    """Another session holds a lock, for longer than alertd waits."""


class Held(DatabaseError):
    """Some row cannot be deleted now, because of a foreign key or a lock. Other rows may."""


class HasDependents(DatabaseError):
    """A table cannot be dropped, because something else is built on it."""


class Unsafe(DatabaseError):
    """alertd will not delete from this table as things stand."""

    longest_wait = 3600.0  # it takes a person to change that, and a reload retries at once


class BadValue(DatabaseError):
    """Some row holds a value that the statement cannot handle. Other rows may be fine."""


class TooSlow(DatabaseError):
    """The statement ran into its timeout. A smaller one may not."""
