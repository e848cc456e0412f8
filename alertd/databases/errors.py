"""How databases fail, sorted by what can be done about it."""

from alertd.errors import Outage


class DatabaseError(Outage):
    """A statement failed."""


class Unreachable(DatabaseError):
    """The whole database is out of reach, whatever is asked of it."""


class NoSuchLogin(Unreachable):
    """The fix creates the login, which will then need rights as well."""

    def __init__(self, cause: str, fix: str, grant: str) -> None:
        super().__init__(cause, fix)
        self.grant = grant  # a statement, with places for {rights} and {table}


class BadValue(DatabaseError):
    """Some row holds a value that the statement cannot handle. Other rows may be fine."""


class TooSlow(DatabaseError):
    """The statement ran into its timeout. A smaller one may not."""
