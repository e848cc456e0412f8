"""Reading password files. They are read at each use, so a changed password needs no reload."""

from pathlib import Path

from alertd import access
from alertd.errors import Outage


def read_password(path: Path) -> str:
    """The one line of a password file, stripped.

    Raises `Outage`, with the fix, if there is none.
    """
    try:
        password = path.read_text(encoding="utf-8-sig").strip()
    except OSError as error:
        raise Outage(
            f"cannot read the password file {path}: {error.strerror}",
            access.advice(path) or "Put the password in that file.",
        ) from None
    except UnicodeError:
        raise Outage(f"the password file {path} is not UTF-8", "Save it as UTF-8.") from None
    if not password or "\n" in password or "\0" in password:
        raise Outage(
            f"the password file {path} does not hold exactly one line",
            "Put the password in it, and nothing else.",
        )
    return password
