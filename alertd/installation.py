"""Whose alertd this is: the system's, or that of whoever runs it.

Root never opens the service's state or its databases. Were it to, it would leave files that the
service cannot write, and its verdicts would not be the service's.
"""

import grp
import os
import pwd
from contextlib import suppress
from pathlib import Path

from alertd.config import DEFAULT_PATH, Config
from alertd.systemd import systemctl

PROGRAM = "/usr/bin/alertd"

_USER = "alertd"
_STATE = Path("/var/lib/alertd")
_RUNTIME = Path("/run/alertd")


def is_supervised(config_path: Path) -> bool:
    """Whether a config's path is the one that the packaged units run on, under systemd."""
    return config_path == DEFAULT_PATH and _account() is not None and systemctl.is_running()


def become_service(config: Config | None, *, reads_journal: bool = False) -> None:
    """Changes from root to the user alertd for good, unless the config and state are root's own."""
    account = _service_account(config)
    if account is None:
        return
    os.initgroups(account.pw_name, account.pw_gid)
    if reads_journal:
        with suppress(KeyError):
            os.setgroups([*os.getgroups(), grp.getgrnam("systemd-journal").gr_gid])
    os.setgid(account.pw_gid)
    os.setuid(account.pw_uid)
    os.umask(0o077)
    for name in [name for name in os.environ if name.startswith("PG")]:
        del os.environ[name]  # libpq would heed root's settings, which the daemon does not have
    os.environ.update(HOME=account.pw_dir, USER=account.pw_name, LOGNAME=account.pw_name)


def service_group(config: Config) -> int | None:
    """The group that has to be able to read what root writes for this config."""
    account = _service_account(config)
    return account.pw_gid if account else None


def sockets(daemon: str, config_path: Path, config: Config | None) -> list[Path]:
    """The paths at which a daemon may listen. It takes the first whose directory is there."""
    places = [_RUNTIME / daemon] if is_supervised(config_path) else []
    places += [config.state.directory] if config else []
    return [place / f"{daemon}.sock" for place in places]


def _service_account(config: Config | None) -> pwd.struct_passwd | None:
    """The account alertd, if this is root and the config or its state is the service's."""
    account = _account()
    if os.geteuid() != 0 or account is None:
        return None
    if config is None or config.path == DEFAULT_PATH:
        return account
    state = config.state.directory.resolve()
    is_the_services = state == _STATE or (state.exists() and state.stat().st_uid == account.pw_uid)
    return account if is_the_services else None


def _account() -> pwd.struct_passwd | None:
    """The account of the user alertd, or None if there is none."""
    try:
        return pwd.getpwnam(_USER)
    except KeyError:
        return None
