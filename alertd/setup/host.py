"""Searching a host for the logs of its servers, and for applications with their logs and tables.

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
from typing import NamedTuple

from alertd.config.urls import DatabaseUrl
from alertd.errors import AlertdError
from alertd.logs.opening import refuse_outside
from alertd.setup import wordpress
from alertd.setup.dotenv import DotEnv, read_text
from alertd.setup.logs import Log


class _Server(NamedTuple):
    """Where a server program keeps its settings and its error logs, relative to the root."""

    settings: str  # a directory, which also shows that it is installed
    usual_logs: str  # a glob
    directive: str | None  # a pattern for a setting that names another log; its group is the path


_FPM_LOG = r"(?m)^error_log\s*=\s*(/\S*fpm\S*)"
_SERVERS = {
    "nginx": _Server(
        "etc/nginx",
        "var/log/nginx/*error*.log",
        r"(?m)^[^#\n]*\berror_log\s+\"?(/[^\s;\"]+)",
    ),
    "apache": _Server(
        "etc/apache2",
        "var/log/apache2/*error*.log",
        r"(?m)^\s*ErrorLog\s+\"?([/$][^\s\"]+)",
    ),
    "php": _Server(
        "etc/php",
        "var/log/php*error*.log",
        r"(?m)^(?:php_\w+\[)?error_log\]?\s*=\s*\"?(/[^\s\"]+)",
    ),
    "php-fpm": _Server("etc/php", "var/log/php*-fpm.log", _FPM_LOG),
    "postgresql": _Server("etc/postgresql", "var/log/postgresql/*.log", None),
    "mysql": _Server("etc/mysql", "var/log/mysql/*err*.log", r"(?m)^log[-_]error\s*=\s*(/\S+)"),
}
_SETTINGS_FILE = re.compile(r"\.(conf|ini|cnf)$|/sites-enabled/[^/]+$")
_HOMES = ("srv", "var/www")
_DEEPEST = 3
_NO_APPLICATIONS = {"vendor", "node_modules", "releases", "wp-content", "wp-includes", "wp-admin"}
_FRAMEWORK_LOGS = ("storage/logs", "var/log")  # which may be empty so far
_OTHER_LOGS = ("log", "logs")
# Names of directories that say nothing about which application is in them.
_PLAIN_NAMES = {"html", "public", "public_html", "htdocs", "web", "app", "www"}


@dataclass
class Host:
    """The logs and databases that a search of this host has found, and what it had to leave out."""

    logs: list[Log] = field(default_factory=list)
    # Each database comes with the file that names it.
    databases: list[tuple[Path, DatabaseUrl]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # what was left out, and why


def search(root: Path = Path("/")) -> Host:
    """Finds the error logs of installed servers, and the applications in /srv and /var/www."""
    host = Host(list(_server_logs(root)))
    for home in _HOMES:
        for directory in _directories(root / home, _DEEPEST):
            _add_application(directory, host)
    host.logs = [log for log in host.logs if log.paths]
    return host


def _server_logs(root: Path) -> Iterator[Log]:
    """The error logs of each installed server: its usual ones, and those that its settings name."""
    for name, (settings, usual, directive) in _SERVERS.items():
        if not (root / settings).is_dir():
            continue
        pattern = root / usual
        paths = [pattern] if any(pattern.parent.glob(pattern.name)) else []
        named = set(_values_of(root / settings, directive)) if directive else set()
        for written in sorted(named):
            written = written.replace("${APACHE_LOG_DIR}", "/var/log/apache2")
            path = root / escape(written).replace("$pool", "*").lstrip("/")
            is_of_fpm = written in _values_of(root / "etc/php", _FPM_LOG)
            is_file = written.startswith("/") and not written.startswith(("/dev/", "/proc/"))
            if is_file and is_of_fpm == (name == "php-fpm") and not _is_covered(path, paths):
                paths.append(path)
        if paths:
            log = Log(name, paths)
            if name == "php-fpm":
                log.keys["min_level"] = "warning", "A worker that crashes is only a warning here."
            yield log


def _is_covered(path: Path, patterns: Iterable[Path]) -> bool:
    """Whether any of the globs matches the path, once links are resolved in both."""
    return any(fnmatchcase(os.path.realpath(path), os.path.realpath(each)) for each in patterns)


def _values_of(directory: Path, directive: str) -> Iterator[str]:
    """What the pattern `directive` captures in the settings files in use under a directory."""
    for path in directory.rglob("*"):
        if _SETTINGS_FILE.search(str(path)) and "-available/" not in str(path):
            with suppress(AlertdError):
                yield from re.findall(directive, read_text(path, refuse_outside(directory)))


def _directories(directory: Path, depth: int) -> Iterator[Path]:
    """The directory and those up to `depth` levels below it, in which an application may be.

    Links, hidden directories and those like `vendor` are not entered.
    """
    try:
        entries = sorted(os.scandir(directory), key=lambda entry: entry.name)
    except OSError:
        return
    yield directory
    if not depth:
        return
    for entry in entries:
        is_wanted = entry.name not in _NO_APPLICATIONS and not entry.name.startswith(".")
        if is_wanted and entry.is_dir(follow_symlinks=False):
            yield from _directories(Path(entry.path), depth - 1)


def _add_application(home: Path, host: Host) -> None:
    """Adds to `host` the logs and the database of the application in `home`, if there is one.

    The application may also be in the release that a deploy's link `current` there leads to.
    """

    def is_inside(path: Path) -> bool:
        """Whether a path really lies within `home`. One that leads out is noted as a problem."""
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
                    if log and is_inside(log):
                        paths.append(Path(escape(str(log))))
                    url = wordpress.database(constants)
                else:
                    url = DotEnv.read(path, refuse_outside(home)).database()
                if url and all(url != known for _, known in host.databases):
                    is_elsewhere = url.backend == "sqlite" and not is_inside(Path(url.name))
                    if not is_elsewhere:
                        host.databases.append((path, url))
        except (AlertdError, ValueError) as error:
            host.problems.append(f"{path} is left out: {error}")
    known = [path for log in host.logs if log.home for path in log.paths]
    if paths := [path for path in paths if not _is_covered(path, known)]:
        for server in (each for each in host.logs if not each.home):  # so that none counts twice
            server.paths = [path for path in server.paths if not _is_covered(path, paths)]
        name = next((part for part in reversed(home.parts) if part not in _PLAIN_NAMES), "")
        host.logs.append(Log(name if name not in ("var", "srv") else "site", paths, home))


def _log_directories(directory: Path) -> Iterator[Path]:
    """The subdirectories of an application in which it keeps log files, such as storage/logs."""
    for name in (*_FRAMEWORK_LOGS, *_OTHER_LOGS):
        path = directory / name
        with suppress(OSError):
            if path.is_dir() and (name in _FRAMEWORK_LOGS or any(path.glob("*.log"))):
                yield path
