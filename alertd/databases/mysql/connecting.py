"""From a URL to a connection, and from PyMySQL's errors to alertd's."""

import ssl
from pathlib import Path
from typing import Any

import pymysql
from pymysql.constants import ER

from alertd import access
from alertd.config.urls import DatabaseUrl
from alertd.config.values import is_loopback
from alertd.databases import errors
from alertd.display import one_line

_SOCKET = "/run/mysqld/mysqld.sock"
_MODES = ("disabled", "verify_ca", "verify_identity")
_ERROR_CLASSES: dict[int, type[errors.DatabaseError]] = {
    1969: errors.TooSlow,  # MariaDB's
    3024: errors.TooSlow,  # MySQL's
    ER.QUERY_INTERRUPTED: errors.TooSlow,
    ER.LOCK_WAIT_TIMEOUT: errors.Locked,
    ER.LOCK_DEADLOCK: errors.Held,
    ER.ROW_IS_REFERENCED: errors.Held,
    ER.ROW_IS_REFERENCED_2: errors.Held,
    ER.SUBQUERY_NO_1_ROW: errors.BadValue,
    ER.TRUNCATED_WRONG_VALUE: errors.BadValue,
    1644: errors.BadValue,  # SIGNAL, in a trigger or function
    1690: errors.BadValue,  # out of range
    3141: errors.BadValue,  # invalid JSON, in MySQL
}
_DENIED = (ER.ACCESS_DENIED_ERROR, 1698)
# PostgreSQL's names for the modes of TLS, with MySQL's.
_MODE_ALIASES = {"disable": "disabled", "require": "required", "verify-full": "verify_identity"}


def connect(url: DatabaseUrl, password: str) -> "pymysql.Connection[Any]":
    """Opens a connection to the MySQL server of a URL, or raises `Unreachable` with a fix."""
    options = {name.lower().replace("-", "_"): value for name, value in url.options}
    path = options.pop("unix_socket", "") or options.pop("socket", "")
    if url.host.startswith("/") or (url.host in ("", "localhost") and not url.port):
        path = path or (url.host if url.host.startswith("/") else _SOCKET)
    user, connection = url.user or access.user_name(), None
    try:
        context = _tls(options, is_local=bool(path) or is_loopback(url.host))
        if options:
            raise errors.Unreachable(
                f"MySQL has no option {next(iter(options))}",
                "Correct the options after the ? in the url: unix_socket, ssl-mode, ssl-ca, "
                "ssl-cert and ssl-key.",
            )
        connection = pymysql.connect(
            host=url.host or "localhost",
            port=url.port or 3306,
            unix_socket=path or None,
            user=user,
            password=password.encode(),  # else it would be sent as Latin-1
            database=url.name or None,
            charset="utf8mb4",
            use_unicode=False,  # `values` decodes
            conv={},
            autocommit=True,
            connect_timeout=10,
            read_timeout=60,
            ssl=context,
            ssl_disabled=context is None,
            program_name="alertd",
            defer_connect=True,  # so that a server which refuses the login has said what it is
        )
        connection.connect()
    except (pymysql.Error, OSError, RuntimeError) as error:
        server = getattr(connection, "server_version", "") if path and not password else ""
        raise _at_connect(error, url, user=user, path=path, server=server) from None
    return connection


def in_statement(error: pymysql.Error, *, lost: bool) -> errors.DatabaseError:
    """alertd's error for one that PyMySQL has raised in a statement.

    `lost` says that the connection has gone.
    """
    code, cause = _parts(error)
    if lost:
        return errors.Unreachable(f"lost the connection to MySQL: {cause}")
    sort = _ERROR_CLASSES.get(code, errors.DatabaseError)
    if sort is errors.Locked:
        return sort("another session holds a lock on the table")
    return sort(cause, "An index may help." if sort is errors.TooSlow else "")


def account(user: str, host: str = "localhost") -> str:
    """A MySQL account as it is written in SQL: 'user'@'host'."""
    return "@".join("'" + part.replace("'", "''") + "'" for part in (user, host))


def _tls(options: dict[str, str], *, is_local: bool) -> ssl.SSLContext | None:
    """The TLS context that a URL's options ask for, or None for no TLS.

    It takes those options out of `options`. Beyond this host, a connection is encrypted and
    verified unless the URL says otherwise.
    """
    authority = options.pop("ssl_ca", None) or options.pop("sslca", None)
    certificate, key = options.pop("ssl_cert", None), options.pop("ssl_key", None)
    default = "disabled" if is_local and not (authority or certificate) else "verify_identity"
    mode = (options.pop("ssl_mode", "") or options.pop("sslmode", default)).lower()
    mode = _MODE_ALIASES.get(mode, mode)
    if mode not in (*_MODES, "required"):
        raise errors.Unreachable(
            f"there is no ssl-mode {mode}", f"Correct the options in the url: {', '.join(_MODES)}."
        )
    if mode == "disabled":
        return None
    context = ssl.create_default_context(cafile=authority)
    context.check_hostname = mode != "verify_ca"
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # which servers' own certificates fail
    if certificate:
        context.load_cert_chain(certificate, key)
    return context


def _at_connect(
    error: Exception, url: DatabaseUrl, user: str, path: str, server: str
) -> errors.Unreachable:
    """alertd's error, with a fix, for a failure to connect to MySQL.

    `path` is that of the socket, if any. `server` is the server's version, if the login was one by
    socket without a password.
    """
    code, cause = _parts(error)
    cause, login = f"cannot connect to MySQL: {cause}", account(user)
    grant = f"GRANT {{rights}} ON {{table}} TO {login};"
    if code in _DENIED and server:
        method = "VIA unix_socket" if "MariaDB" in server else "WITH auth_socket"
        fix = f"As root in {url.name}, run: CREATE USER {login} IDENTIFIED {method};"
        return errors.NoSuchLogin(cause, fix, grant)
    if code == ER.DBACCESS_DENIED_ERROR:
        return errors.NoSuchLogin(
            cause, "Check its name in the url, and the login's rights.", grant
        )
    if code in _DENIED:
        return errors.WrongPassword(cause)
    if code == ER.BAD_DB_ERROR:
        fix = "Correct its name in the url."
    elif "ssl" in cause.lower() or isinstance(error, OSError):
        fix = (
            "Add ?ssl-ca=FILE to the url to trust its certificate, or ?ssl-mode=disabled to do "
            "without TLS."
        )
    else:
        fix = access.advice(Path(path)) if path else ""
        fix = fix or "Check that the server runs, and the host and port in the url."
    return errors.Unreachable(cause, fix)


def _parts(error: Exception) -> tuple[int, str]:
    """An error's MySQL code, or 0 if it has none, and its message on one line."""
    if isinstance(error, pymysql.Error) and len(error.args) == 2:
        return error.args[0], one_line(str(error.args[1]))
    return 0, one_line(str(error))
