"""Finding the services that a message says could not be reached. Each makes a kind of its own."""

import re
from collections.abc import Sequence
from contextlib import suppress
from ipaddress import ip_address

HOST = (
    r"(?:[a-z0-9_-]++\.)++(?:com|net|org|edu|gov|info|biz|io|dev|cloud|local|internal|lan|test|svc)"
    r"|(?:[a-z0-9_-]++\.){2,}+[a-z]{2}"  # with one dot, it may be a column such as users.id
)
_UNREACHED = re.compile(
    r"""(?ix) refused|timed?[ -]?out|unreachable|unavailable|resolv|getaddrinfo|ENOTFOUND|ECONN
    |\bdial\b|no\ route|handshake|certificate|upstream|\bcurl\b|gateway|is\ down
    |\bto\ \S{1,200}+\ (?:has\ )?failed|\bcalling\b|\bfetch|respon[ds]|\banswer
    |(?:not|n't|unable\ to|failed\ to|error)\ (?:connect|reach|open|translate)|ConnectionError
    |connect\w*+(?:\(\))?\ (?:to\ [^\n]{1,100}?\ )?(?:failed|reset|lost|error)|lost\ connection"""
)
_ADDRESS = r"\d{1,3}(?:\.\d{1,3}){3}|\[[0-9a-f:]{2,45}\]|::1"
_SERVICE = re.compile(
    rf"""(?x) (?<![\w.:/-]) (?:
      # A visitor, and this end of a connection.
      (?: from|by|[Cc]lient:?|peer|rhost=|'@' )\ ?(?:{_ADDRESS})(?:(?::|\ port\ )\d++)?
    | (?:{_ADDRESS}):(?:\d{{1,4}}->(?:{_ADDRESS}):\d{{5}}|\d++->)
    | \w++://(?P<url>[\w.-]++|{_ADDRESS})(?::(?P<url_port>\d{{1,5}}))?
    | (?: host(?:\ name)?[=:\ ]\ ?["'] | host= | (?:server\ (?:at|on)|to)\ ["'] | resolve\ host:\s
        | ENOTFOUND\ | EAI_AGAIN\ | lookup\ ) (?P<named>[\w.-]++)
    | (?P<host>{HOST}|{_ADDRESS}
        | [a-z][\w.-]*+(?=:\d{{2,5}}\b)(?<![.]\w\w)(?<![.]\w\w\w)(?<![.]java))
      (?![\w-]|\.\w) (?::(?P<host_port>\d{{2,5}})\b)?
    | port[=:\ ]\ ?(?P<port>\d{{2,5}})\b
    | (?:unix:)?/[\w./-]{{0,200}}/(?P<socket>[\w.-]{{1,60}}\.sock|\.s\.PGSQL\.\d+) )"""
)


def unreached(text: str, codes: Sequence[str]) -> list[str]:
    """The hosts, ports and sockets that a text says have failed. `codes` are its error codes."""
    if not (codes or _UNREACHED.search(text)):
        return []
    names = []
    for found in _SERVICE.finditer(text):
        host = found["url"] or found["named"] or found["host"] or ""
        names += [
            _host(host),
            found["url_port"],
            found["host_port"],
            found["port"],
            found["socket"],
        ]
    return [name for name in dict.fromkeys(names) if name]


def _host(host: str) -> str:
    """The part of a host's name or address that identifies a service, which may be nothing.

    A public address is one of many that a service has, and a long number in a name is an id.
    """
    with suppress(ValueError):
        address = ip_address(host.strip("[]"))
        return host if address.is_private and not address.is_loopback else ""
    return (
        ""
        if host == "localhost"
        else re.sub(r"[0-9a-f]*\d{3}[0-9a-f]*", "", host.lower().rstrip("."))
    )
