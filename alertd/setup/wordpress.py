"""What a wp-config.php says about its database and its log. It is read as text, and never run."""

import re
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from alertd.config.urls import DatabaseUrl

_STRING = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
# Strings and comments are matched too, so that nothing within them is taken for code.
_CODE = re.compile(
    rf"""(?i:\bdefine)\s*\(\s*['"](\w+)['"]\s*,\s*({_STRING}|\w+)\s*\)"""
    rf"|{_STRING}|/\*.*?(?:\*/|\Z)|(?://|#)[^\n]*",
    re.DOTALL,
)


def constants(text: str) -> dict[str, str]:
    """Those with a literal value. As in PHP, the first definition holds."""
    found = [(name, _value(literal)) for name, literal in _CODE.findall(text) if name]
    return dict(reversed(found))


def database(constants: dict[str, str]) -> DatabaseUrl | None:
    if not (name := constants.get("DB_NAME")):
        raise ValueError("its DB_NAME is worked out by code; give `init` the database's URL")
    host, _, rest = constants.get("DB_HOST", "").partition(":/")
    # To PHP, localhost without a port is the server's socket.
    host = quote(f"/{rest}", safe="") if rest else "" if host == "localhost" else host
    user = quote(constants.get("DB_USER", ""), safe="")
    url = DatabaseUrl.parse(f"mysql://{user}@{host}/{quote(name, safe='')}", Path("/"))
    return replace(url, password=constants.get("DB_PASSWORD", ""))


def log(constants: dict[str, str], directory: Path) -> Path | None:
    setting, usual = constants.get("WP_DEBUG_LOG", ""), directory / "wp-content/debug.log"
    if "/" in setting:
        return directory / setting
    return usual if setting.lower() in ("true", "1") or usual.is_file() else None


def _value(literal: str) -> str:
    if literal[0] not in "'\"":
        return literal
    escaped = r"\\([\\'])" if literal[0] == "'" else r'\\([\\"$])'
    return re.sub(escaped, r"\1", literal[1:-1])
