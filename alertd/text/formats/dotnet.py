"""The console of .NET, which has an entry's message below its level and its category."""

from alertd.levels import Level
from alertd.text.formats.format import Format, Sample, Wording


def _unindented(message: str, level: Level | None) -> Wording:
    """A message without the six spaces by which .NET's console indents its lines."""
    return Wording(message.replace("\n      ", "\n"), level)


FORMATS = (
    Format(
        name="dotnet",
        samples=(
            Sample("fail: Shop.Cart[13]\n      No price", "error", "No price"),
            Sample("dbug: Shop.Host[1]\n      Starting", "debug", "Starting"),
        ),
        prefix=r"""(?:(?P<time>[\d\[][-\d/T:.\ Z\]]{7,32}?)\ ?)?
            (?P<level>trce|dbug|info|warn|fail|crit):\ (?P<logger>[^\s\[]++)\[\d++\]\ ?""",
        levels={"trce": Level.DEBUG, "dbug": Level.DEBUG, "fail": Level.ERROR},
        reword=_unindented,
    ),
)
