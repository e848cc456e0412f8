"""Looking over a host for the logs of its servers, and for applications with their logs and tables.

An application's directory is someone else's. Nothing in it is run, and no link is followed out.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from glob import escape
from pathlib import Path

from alertd.config.urls import DatabaseUrl
from alertd.errors import AlertdError
from alertd.logs.opening import refuse_outside
from alertd.setup import wordpress
from alertd.setup.dotenv import DotEnv, read_text
from alertd.setup.logs import Log

_FPM_LOG = r"(?m)^error_log\s*=\s*(/\S*fpm\S*)"
# By name: a directory that shows it to be installed, its usual logs, and its settings for others.
_SERVERS = {
    "nginx": (
        "etc/nginx",
        "var/log/nginx/*error*.log",
        r"(?m)^[^#\n]*\berror_log\s+\"?(/[^\s;\"]+)",
    ),
    "apache": (
        "etc/apache2",
        "var/log/apache2/*error*.log",
        r"(?m)^\s*ErrorLog\s+\"?([/$][^\s\"]+)",
    ),
    "php": (
        "etc/php",
        "var/log/php*error*.log",
        r"(?m)^(?:php_\w+\[)?error_log\]?\s*=\s*\"?(/[^\s\"]+)",
    ),
    "php-fpm": ("etc/php", "var/log/php*-fpm.log", _FPM_LOG),
    "postgresql": ("etc/postgresql", "var/log/postgresql/*.log", None),
    "mysql": ("etc/mysql", "var/log/mysql/*err*.log", r"(?m)^log[-_]error\s*=\s*(/\S+)"),
}
_SETTINGS = re.compile(r"\.(conf|ini|cnf)$|/sites-enabled/[^/]+$")
_HOMES = ("srv", "var/www")
_DEEPEST = 3
_NO_APPLICATIONS = {"vendor", "node_modules", "releases", "wp-content", "wp-includes", "wp-admin"}
_FRAMEWORK_LOGS = ("storage/logs", "var/log")  # which may be empty so far
_OTHER_LOGS = ("log", "logs")
_PLAIN_NAMES = {"html", "public", "public_html", "htdocs", "web", "app", "www"}


@dataclass
class Host:
    logs: list[Log] = field(default_factory=list)
    databases: list[tuple[Path, DatabaseUrl]] = field(default_factory=list)  # with who names each
    problems: list[str] = field(default_factory=list)


def search(root: Path = Path("/")) -> Host:
    host = Host(list(_server_logs(root)))
    for home in _HOMES:
        for directory in _directories(root / home, _DEEPEST):
            _examine(directory, host)
    host.logs = [log for log in host.logs if log.paths]
    return host


def _server_logs(root: Path) -> Iterator[Log]:
    for name, (settings, usual, directive) in _SERVERS.items():
        if not (root / settings).is_dir():
            continue
        pattern = root / usual
        paths = [pattern] if any(pattern.parent.glob(pattern.name)) else []
        for written in sorted(set(_settings(root / settings, directive))) if directive else ():
            written = written.replace("${APACHE_LOG_DIR}", "/var/log/apache2")
            path = root / escape(written).replace("$pool", "*").lstrip("/")
            is_of_fpm = written in _settings(root / "etc/php", _FPM_LOG)
            is_file = written.startswith("/") and not written.startswith(("/dev/", "/proc/"))
            if is_file and is_of_fpm == (name == "php-fpm") and not _is_covered(path, paths):
                paths.append(path)
        if paths:
            log = Log(name, paths)
            if name == "php-fpm":
                log.keys["min_level"] = "warning", "A worker that crashes is only a warning here."
            yield log


def _is_covered(path: Path, patterns: Iterable[Path]) -> bool:
    return any(fnmatchcase(os.path.realpath(path), os.path.realpath(each)) for each in patterns)


def _settings(directory: Path, directive: str) -> Iterator[str]:
    for path in directory.rglob("*"):
        if _SETTINGS.search(str(path)) and "-available/" not in str(path):
            with suppress(AlertdError):
                yield from re.findall(directive, read_text(path, refuse_outside(directory)))


def _directories(directory: Path, depth: int) -> Iterator[Path]:
    """Itself and those below, but none through a link."""
    try:
        entries = sorted(os.scandir(directory), key=lambda entry: entry.name)
    except OSError:
        return
    yield directory
    for entry in entries if depth else ():
        is_wanted = entry.name not in _NO_APPLICATIONS and not entry.name.startswith(".")
        if is_wanted and entry.is_dir(follow_symlinks=False):
            yield from _directories(Path(entry.path), depth - 1)


def _examine(home: Path, host: Host) -> None:
    """The application is in `home`, or in the release that a deploy's link there leads to."""

    def is_inside(path: Path) -> bool:
        is_inside = Path(os.path.realpath(path)).is_relative_to(home.resolve())
        if not is_inside and os.path.lexists(path):
            host.problems.append(f"{path} leads out of {home}, and is left out.")
        return is_inside

    current = home / "current"
    directory = current if current.is_symlink() and is_inside(current) else home
    paths = [
        Path(escape(str(each))) / "*.log" for each in _log_directories(directory) if is_inside(each)
    ]
    for path in (directory / ".env", directory / "wp-config.php"):
        try:
            if os.path.lexists(path) and is_inside(path):
                if path.suffix == ".php":
                    constants = wordpress.constants(read_text(path, refuse_outside(home)))
                    log = wordpress.log(constants, directory)
                    paths += [Path(escape(str(log)))] if log and is_inside(log) else []
                    url = wordpress.database(constants)
                else:
                    url = DotEnv.read(path, refuse_outside(home)).database()
                if url and all(url != known for _, known in host.databases):
                    is_elsewhere = url.backend == "sqlite" and not is_inside(Path(url.name))
                    host.databases += [(path, url)] * (not is_elsewhere)
        except (AlertdError, ValueError) as error:
            host.problems.append(f"{path} is left out: {error}")
    known = [path for log in host.logs if log.home for path in log.paths]
    if paths := [path for path in paths if not _is_covered(path, known)]:
        for server in (each for each in host.logs if not each.home):  # so that none counts twice
            server.paths = [path for path in server.paths if not _is_covered(path, paths)]
        name = next((part for part in reversed(home.parts) if part not in _PLAIN_NAMES), "")
        host.logs.append(Log(name if name not in ("var", "srv") else "site", paths, home))


def _log_directories(directory: Path) -> Iterator[Path]:
    for name in (*_FRAMEWORK_LOGS, *_OTHER_LOGS):
        path = directory / name
        with suppress(OSError):
            if path.is_dir() and (name in _FRAMEWORK_LOGS or any(path.glob("*.log"))):
                yield path
