"""A made-up week of one site's logs: scanners, two chronic bugs, three new ones and two outages."""

import random
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

MINUTE, HOUR, DAY = 60, 3600, 86400
START = datetime(2027, 3, 3, tzinfo=UTC).timestamp()
END = START + 7 * DAY


class Entry(NamedTuple):
    time: float
    log: str  # "app", "nginx", or "access", which has only the 5xx answers
    text: str


class Problem(NamedTuple):
    """Something that a person has to hear of."""

    name: str
    began: float
    ended: float
    every: float  # seconds between its failures, on average
    fail: Callable[[float, random.Random], list[Entry]]
    words: tuple[str, ...]  # by any of which a mail tells of it. Nothing else has them
    is_outage: bool = False

    def is_in(self, text):
        return any(word in text for word in self.words)


def _clock(time):
    return datetime.fromtimestamp(time, UTC)


def _visitor(chance):
    return f"203.0.113.{chance.randrange(1, 255)}"


def _app(time, logger, message):
    return Entry(time, "app", f"{_clock(time):%Y-%m-%d %H:%M:%S},120 ERROR {logger} {message}")


def _nginx(time, chance, level, message, path, upstream=""):
    text = f"{_clock(time):%Y/%m/%d %H:%M:%S} [{level}] 811#811: *{chance.randrange(10**6)} "
    text += f"{message}, client: {_visitor(chance)}, server: shop.example.com"
    if path:
        text += f', request: "GET {path} HTTP/1.1"{upstream}, host: "shop.example.com"'
    return Entry(time, "nginx", text)


def _answer(time, chance, path, status):
    text = f"{_visitor(chance)} - - [{_clock(time):%d/%b/%Y:%H:%M:%S} +0000] "
    return Entry(time, "access", f'{text}"GET {path} HTTP/1.1" {status} 145 "-" "Mozilla/5.0"')


def _trace(module, function, exception):
    return (
        "Traceback (most recent call last):\n"
        f'  File "/srv/shop/shop/{module}.py", line 41, in {function}\n'
        f"    result = load(request)\n{exception}"
    )


def _failed_page(page, exception, time, chance):
    """Django's entry for a view that has raised, and the answer in the access log."""
    number = chance.randrange(1000, 99999)
    path, trace = f"/{page}/{number}/", _trace("views", page, exception.format(number))
    logged = _app(time, "django.request", f"Internal Server Error: {path}\n{trace}")
    return [logged, _answer(time, chance, path, 500)]


def _failed_job(job, exception, time, chance):
    number = chance.randrange(1000, 99999)
    trace = _trace("tasks", job, exception.format(number))
    return [_app(time, "shop.tasks", f"Task {job} failed\n{trace}")]


_PAGES = ("basket", "catalogue", "wishlist", "profile", "delivery")
_REFUSED = (
    'connection failed: connection to server at "127.0.0.1", port 5432 failed: Connection refused\n'
    "\tIs the server running on that host and accepting TCP/IP connections?"
)
_POSTGRES_STOPS = START + 2 * DAY + 14 * HOUR


def _without_postgres(time, chance):
    """What fails while PostgreSQL stops, is down, and starts again."""
    if time == _POSTGRES_STOPS:
        said = "terminating connection due to administrator command"
    elif time > _POSTGRES_STOPS + 12 * MINUTE - 10:
        said = _REFUSED.partition("Connection")[0] + "FATAL:  the database system is starting up"
    else:
        said = _REFUSED
    exception = f"django.db.utils.OperationalError: {said}"
    if chance.random() < 0.05:
        return _failed_job(chance.choice(["sync_stock", "expire_holds"]), exception, time, chance)
    return _failed_page(chance.choice(_PAGES), exception, time, chance)


_SOCKET = "unix:/run/php/php8.2-fpm.sock"
_FASTCGI = f', upstream: "fastcgi://{_SOCKET}:"'
_FPM_DIES = START + 5 * DAY + 3 * HOUR


def _without_fpm(time, chance):
    """What fails when PHP-FPM, which runs the site's blog, dies."""
    path = chance.choice(["/blog/", "/blog/feed/", "/blog/recipes/", "/blog/about/"])
    if time == _FPM_DIES:
        level, said = "error", "recv() failed (104: Connection reset by peer)"
        said += " while reading response header from upstream"
    else:
        level, said = "crit", f"connect() to {_SOCKET} failed (111: Connection refused)"
        said += " while connecting to upstream"
    return [_nginx(time, chance, level, said, path, _FASTCGI), _answer(time, chance, path, 502)]


def _bug(name, began, lasts, every, fail, where, exception):
    words = (where, exception.partition(":")[0])
    return Problem(name, began, began + lasts, every, partial(fail, where, exception), words)


_SWEEP_BEGINS = START + DAY + 10 * HOUR
PROBLEMS = (
    _bug(
        "A chronic bug in a page",
        began=START + 20 * MINUTE,
        lasts=7 * DAY,
        every=15 * MINUTE,
        fail=_failed_page,
        where="thumbnail",
        exception="PIL.UnidentifiedImageError: cannot identify image file '/srv/media/{}.jpg'",
    ),
    _bug(
        "A chronic bug in a job",
        began=START + 3 * HOUR,
        lasts=7 * DAY,
        every=HOUR,
        fail=_failed_job,
        where="import_prices",
        exception="decimal.InvalidOperation: no price in row {}",
    ),
    _bug(
        "A new bug, just after a scanner",
        began=_SWEEP_BEGINS + 3 * MINUTE,
        lasts=3 * HOUR,
        every=2 * MINUTE,
        fail=_failed_page,
        where="checkout",
        exception="KeyError: 'coupon'",
    ),
    Problem(
        "PostgreSQL is down for 12 min",
        began=_POSTGRES_STOPS,
        ended=_POSTGRES_STOPS + 12 * MINUTE,
        every=1,
        fail=_without_postgres,
        words=("OperationalError", "PostgreSQL", *(f"/{page}/" for page in _PAGES)),
        is_outage=True,
    ),
    _bug(
        "A new bug, during that outage",
        began=_POSTGRES_STOPS + 2 * MINUTE,
        lasts=5 * HOUR,
        every=5 * MINUTE,
        fail=_failed_job,
        where="render_invoice",
        exception="ZeroDivisionError: division by zero",
    ),
    _bug(
        "A new bug, on a calm day",
        began=START + 4 * DAY + 16 * HOUR,
        lasts=2 * HOUR,
        every=MINUTE,
        fail=_failed_page,
        where="vouchers",
        exception="AttributeError: 'NoneType' object has no attribute 'expires'",
    ),
    Problem(
        "PHP-FPM is down for 25 min",
        began=_FPM_DIES,
        ended=_FPM_DIES + 25 * MINUTE,
        every=5,
        fail=_without_fpm,
        words=("Connection reset", "connect() to", "PHP-FPM", "GET /blog/"),
        is_outage=True,
    ),
)

_SOUGHT = (".env", "backup.zip", "config.json", "phpinfo", "old", "admin", "db.sql", "vendor")


def _probe(time, chance):
    """What one request of a scanner leaves in a log."""
    name = f"{chance.choice(_SOUGHT)}{chance.choice(['', '.bak', chance.randrange(100)])}"
    nginx = partial(_nginx, time, chance)
    missing = f'open() "/srv/www/{name}" failed (2: No such file or directory)'
    no_script = 'FastCGI sent in stderr: "Primary script unknown"'
    no_script += " while reading response header from upstream"
    no_tls = "SSL_do_handshake() failed (SSL: error:0A00006C:SSL routines::bad key share)"
    host = _visitor(chance)
    bad_host = f"Invalid HTTP_HOST header: '{host}'. You may need to add '{host}' to ALLOWED_HOSTS."
    weights = {
        nginx("error", missing, f"/{name}"): 10,
        nginx("error", no_script, f"/{name}.php", _FASTCGI): 5,
        nginx("error", "access forbidden by rule", "/.git/config"): 2,
        nginx("error", 'directory index of "/srv/www/static/" is forbidden', "/static/"): 1,
        nginx("error", "client intended to send too large body: 10485761 bytes", "/upload"): 1,
        nginx("crit", f"{no_tls} while SSL handshaking", ""): 1,
        _app(time, "django.security.DisallowedHost", bad_host): 1,
    }
    return chance.choices(list(weights), list(weights.values()))[0]


def _times(chance, began, ended, every) -> Iterator[float]:
    """Yields `began`, and then times at random distances, `every` seconds on average."""
    time = began
    while time < min(ended, END):
        yield time
        time += chance.expovariate(1 / every)


def entries(seed) -> list[Entry]:
    """All that the week's logs get, in order."""
    chance, found = random.Random(seed), []
    for began in (_SWEEP_BEGINS, *_times(chance, START + HOUR, END, 4 * HOUR)):
        ended = began + chance.uniform(10, 60)
        found += [_probe(time, chance) for time in _times(chance, began, ended, 0.5)]
    for problem in PROBLEMS:
        for time in _times(chance, problem.began, problem.ended, problem.every):
            found += problem.fail(time, chance)
    return sorted(found, key=lambda entry: entry.time)
