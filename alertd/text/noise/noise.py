"""The record that describes one sort of error that needs no action."""

from dataclasses import dataclass

from alertd.levels import Level
from alertd.text.formats.format import NEVER

# The reasons that several products share.
MISSING = "A visitor asked for something that is not there"
FORBIDDEN = "A visitor asked for something that the server is set to refuse"
MALFORMED = "A visitor sent a request that is not valid"
TOO_LARGE = "A visitor sent more than the server is set to take"
OTHER_HOST = "A visitor asked for a host name that is not served here"
WRONG_LOGIN = "A visitor tried a wrong name or password"
BAD_TLS = "A visitor did not speak TLS as the server does"
OTHER_PROTOCOL = "A client did not speak the server's protocol"
HUNG_UP = "A visitor went away before the request was done"
RESTART = "The server was being stopped, started or reloaded"


@dataclass(frozen=True, eq=False, kw_only=True)
class Noise:
    """One sort of error that needs no action. Patterns are verbose."""

    reason: str  # shown with the kind
    samples: tuple[str, ...]  # whole entries, which are its tests

    # Matches at the start of the entry's own words, where a visitor cannot write. If a line after
    # the match tells of a failure, the entry stays an error.
    pattern: str
    # The formats that it is found in. The pattern then sees the message as the format words it.
    # With none it is found in any, and the pattern sees what is written after the prefix.
    formats: tuple[str, ...] = ()
    level: Level | None = None  # that its line has to name, if the words alone may be a fault
    # Searched for in all that is written after the prefix. It finds what makes the entry's parts
    # uncertain, such as a delimiter that a visitor has forged. The entry then stays an error.
    unless: str = NEVER
