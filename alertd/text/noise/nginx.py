"""The noise in nginx's error log."""

from functools import partial

from alertd.levels import Level
from alertd.text.noise import noise
from alertd.text.noise.noise import Noise

# A line that another program has printed after the request, which the message leaves out.
_MORE_LINES = r",\ client:\ [^\n]{0,2048}+\n"
# nginx writes a path as it is, so one may hold the end of a message and a client. The real ones
# then follow. An entry without a client is about one of nginx's own files.
_NOT_ONE_CLIENT = rf"""(?s: \A (?!.*,\ client:\ )
    | \A (?>.*?,\ client:\ ) .* (?:\)|forbidden),\ client:\ ) | {_MORE_LINES}"""
# A path that is not there. nginx cuts a long one short, and the client with it.
_NO_SUCH_PATH = r"""(?:"\ failed|"\ is\ not\ found|\.\.\.)
    \ \((?:2|20|36):\ [A-Za-z\ ]++\) (?:,\ client:\ [^"]{0,40})? \Z"""

_Noise = partial(Noise, formats=("nginx",), unless=_MORE_LINES)


def _entries(*messages: str, level: str = "error") -> tuple[str, ...]:
    """Messages as nginx logs them for a request."""
    request = 'client: ::1, server: shop, request: "GET /a HTTP/1.1", host: "shop"'
    return tuple(f"2026/03/09 07:30:05 [{level}] 9#9: *1 {each}, {request}" for each in messages)


_FROM_FPM = 'FastCGI sent in stderr: "{}" while reading response header from upstream'.format

NOISE = (
    _Noise(
        reason=noise.MISSING,
        samples=_entries(
            'open() "/srv/a" failed (2: No such file or directory)',
            'open() "/srv/a.txt/b" failed (20: Not a directory)',
            '"/srv/a/index.php" is not found (2: No such file or directory)',
        ),
        # What is missing in /etc is no content, but a file of passwords or the like.
        pattern=rf"""(?:(?:open|openat|stat)\(\)\ )? "(?!/etc/(?!nginx/html/)) (?s:.*)
            {_NO_SUCH_PATH}""",
        level=Level.ERROR,  # a temporary file's is `crit`
        unless=_NOT_ONE_CLIENT,
    ),
    _Noise(
        reason=noise.MALFORMED,
        samples=_entries('stat() "/srv/aaa" failed (36: File name too long)', level="crit"),
        pattern=rf"""stat\(\)\ " (?=(?s:.*)\ \(36:) (?s:.*) {_NO_SUCH_PATH}""",
        unless=_NOT_ONE_CLIENT,
    ),
    _Noise(
        reason=noise.MISSING,
        samples=_entries(_FROM_FPM("Primary script unknown")),
        pattern=r"""FastCGI\ sent\ in\ stderr:\ "Primary\ script\ unknown\n?"\ while\ """,
    ),
    _Noise(
        reason=noise.FORBIDDEN,
        samples=_entries(
            "access forbidden by rule",
            'directory index of "/srv/a/" is forbidden',
            'limiting requests, excess: 1.000 by zone "z"',
            _FROM_FPM(
                "Access to the script '/srv/a.txt' has been denied (see security.limit_extensions)"
            ),
        ),
        pattern=r"""access\ forbidden\ by\ rule | directory\ index\ of\ "(?s:.*)"\ is\ forbidden
            | limiting\ (?:requests,\ excess:|connections\ by\ zone)
            | FastCGI\ sent\ in\ stderr:\ "Access\ to\ the\ script\ '(?s:.*)limit_extensions\)""",
    ),
    _Noise(
        reason=noise.TOO_LARGE,
        samples=_entries("client intended to send too large body: 3000000 bytes"),
        pattern=r"client\ intended\ to\ send\ too\ large\ (?:chunked\ )?body",
    ),
    _Noise(
        reason=noise.MALFORMED,
        samples=_entries("client sent invalid chunked body"),
        pattern=r"client\ sent\ invalid\ chunked\ body",
    ),
    _Noise(
        reason=noise.WRONG_LOGIN,
        samples=_entries('user "bob" was not found in "/etc/pw"', 'user "ann": password mismatch'),
        pattern=r"""user\ "(?s:.*)" (?:\ was\ not\ found\ in\ " | :\ password\ mismatch)""",
    ),
    _Noise(
        reason=noise.BAD_TLS,
        samples=_entries(
            "SSL_do_handshake() failed (SSL: error:0A00006C:SSL routines::bad key share)"
            " while SSL handshaking",
            level="crit",
        ),
        # With an upstream, the words after "while" say so.
        pattern=r"""SSL_(?:do_handshake|read|read_early_data)\(\)\ failed\ \(SSL:
            (?!.*(?:malloc|system\ library|callback|cert\ cb|key\ too\ small)) .*\)\ while
            \ (?:SSL\ handshaking|waiting\ for\ request|keepalive|processing\ HTTP/2\ connection)
            \Z""",
    ),
    _Noise(
        reason=noise.RESTART,
        samples=(
            "2026/03/09 07:30:05 [alert] 9#9: *1 open socket #3 left in connection 5",
            "2026/03/09 07:30:05 [alert] 9#9: aborting",
        ),
        pattern=r"open\ socket\ \#\d+\ left\ in\ connection\ \d | aborting\Z",
    ),
)
