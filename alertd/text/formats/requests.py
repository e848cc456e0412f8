"""The lines that servers and frameworks write for each request, whose level is its status."""

import re
from collections.abc import Callable

from alertd.levels import Level
from alertd.text.formats.format import CLOCK, Format, Sample, Wording

STATUS = r"(?P<status>[1-5]\d\d)"
_METHOD = "(?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS)"
# What frameworks log for a request that has failed, where its exception is logged apart.
FAILED_REQUEST = re.compile(
    r"(?:Internal Server Error|Service Unavailable): /\S*$"  # Django
    r"|HTTP \S+ \S+ responded 5\d\d "  # Serilog
)
_TIMING = re.compile(r" (?:in |\()?\d[\d.]* ?m?s\)?(?: - (?:\d+|-))?$")
_PARTS = re.compile(rf"\b({_METHOD}|[A-Z]{{3,10}}(?= /)) +\"?([^\s\"?]+)")

# A 5xx answer as the formats below word it: "GET /cart 502", "Completed 503 Unavailable".
_ANSWERED_5XX = re.compile(
    r"(?:[A-Z]{3,10} \S+ (?:HTTP/[\d.]+ )?(?:\S+ |status=)?|Completed )5\d\d\b"
)


def is_failed_request(message: str) -> bool:
    """Whether a message says only that a request was answered with a 5xx, and not why."""
    is_answer = _ANSWERED_5XX.match(message) or FAILED_REQUEST.match(message)
    return bool(is_answer) and "\n" not in message


def _in_brief(status_pattern: str) -> Callable[[str, Level | None], Wording]:
    """Makes a function that words a request as its method, its path and its status."""

    def reword(message: str, level: Level | None) -> Wording:
        request, status = _PARTS.search(message), re.search(status_pattern, message)
        if not (request and status):
            return Wording(message, level)
        return Wording(f"{request[1]} {request[2]} {status[1]}", level)

    return reword


def _without_timing(message: str, level: Level | None) -> Wording:
    """A request's line without the duration and the size at its end."""
    return Wording(_TIMING.sub("", message), level)


FORMATS = (
    Format(
        name="access",
        samples=(
            Sample(
                '::1 - - [09/Mar/2026:07:30:05 +0000] "GET /a?b=c HTTP/1.1" 502 12 "-" "curl"',
                "error",
                "GET /a 502",
            ),
            Sample('[09/Mar/2026 07:30:05] "GET /ERROR HTTP/1.1" 404 12', "info", "GET /ERROR 404"),
            Sample('127.0.0.1:5000 - "POST /a HTTP/1.1" 500', "error", "POST /a 500"),
        ),
        # The common log format, and Django's, Flask's and Uvicorn's forms of it.
        prefix=rf"""(?: (?:(?!ERROR|CRIT)[^\s\["]++\ ){{0,5}}+ \[(?P<time>\d[^\]\n]{{15,40}}+)\][ ]
                | (?:(?![A-Z])[\w.:]++\ (?:-\ )?)? (?="[A-Z]++\ [^\ ]++\ HTTP/) )
            (?="(?:[^"\\\n]|\\.)*+"\ {STATUS}(?!\S))""",
        reword=_in_brief(r'" (\d{3})\b'),
    ),
    Format(
        name="requests",
        samples=(
            Sample("GET /cart 200 1.302 ms - 12", "info", "GET /cart 200"),
            Sample("POST /pay - 503 no gateway (12ms)", "error", "POST /pay - 503 no gateway"),
            Sample(" GET /cart 200 in 12ms", "info", "GET /cart 200"),
        ),
        # As Express's morgan, Next.js and many applications themselves write them.
        prefix=rf"""(?=\ ?{_METHOD}\ /[^\ ]*+\ (?:HTTP/[\d.]++\ )?(?:(?:-|->|=>)\ |status=)?
            (?:{STATUS}(?!\S)|-\ -\ ms))""",
        level=Level.INFO,
        reword=_without_timing,
    ),
    Format(
        name="gin",
        samples=(
            Sample(
                '[GIN] 2026/03/09 - 07:30:05 | 500 |  1.2ms |  ::1 | GET      "/cart"',
                "error",
                "GET /cart 500",
            ),
        ),
        prefix=rf"\[GIN\]\ \d{{4}}/\d\d/\d\d\ -\ {CLOCK}\ (?=\|\ {STATUS}\ \|)",
        reword=_in_brief(r"\| (\d{3}) \|"),
    ),
    Format(
        name="uwsgi",
        samples=(
            Sample(
                "[pid: 9|app: 0|req: 2/2] ::1 () {34 vars in 380 bytes} [Mon Mar  9 07:30:05 2026] "
                "GET /a => generated 12 bytes in 3 msecs (HTTP/1.1 500) 2 headers in 79 bytes",
                "error",
                "GET /a 500",
            ),
        ),
        prefix=rf"""\[pid:\ \d++\|app:\ -?\d++\|req:\ [-\d/]++\][^\[\n]*+\[(?P<time>[^\]\n]++)\]
            \ (?=\S++\ \S++\ =>\ generated\ [^(\n]*+
                (?:\(via[^\n]{{1,30}}?)?\(HTTP/[\d.]++\ {STATUS}\))""",
        has_plain_lines=True,
        reword=_in_brief(r"\(HTTP/[\d.]+ (\d{3})\)"),
    ),
    Format(
        name="rails",
        samples=(
            Sample(
                'Started GET "/errors" for ::1 at 2026-03-09',
                "info",
                'Started GET "/errors" for ::1 at 2026-03-09',
            ),
            Sample("Completed 404 Not Found in 3ms", "info", "Completed 404 Not Found in 3ms"),
            Sample("Completed 503 Unavailable in 3ms", "error", "Completed 503 Unavailable in 3ms"),
        ),
        # From Rails 8 on, and in development, its lines have no time and no level.
        prefix=rf"""(?= Completed\ {STATUS}\ [A-Z] | Started\ {_METHOD}\ "
            | Processing\ by\ [\w:]++\# | Redirected\ to\ http
            | \ \ (?:Parameters:|Render(?:ed|ing))\  )""",
        level=Level.INFO,
        has_plain_lines=True,
    ),
)
