"""`alertd start`, `stop`, `restart`, `reload`, `pause` and `resume`"""

from collections.abc import Callable
from contextlib import suppress

import click

from alertd.cli import daemons, installation
from alertd.cli.daemons import DAEMONS
from alertd.cli.options import common, config_path, load_config, try_config
from alertd.errors import AlertdError, ConfigError
from alertd.state.directory import StateDirectory
from alertd.systemd import systemctl
from alertd.text import printable


def _command(function: Callable[[list[str]], None]) -> click.Command:
    @click.command(function.__name__, help=function.__doc__)
    @click.argument(
        "names",
        nargs=-1,
        metavar="NAME...",
        shell_complete=lambda _context, _parameter, begun: [
            n for n in DAEMONS if n.startswith(begun)
        ],
    )
    @click.option("--all", "everything", is_flag=True, help="Instead of naming them.")
    @common
    def command(names: tuple[str, ...], everything: bool) -> None:
        known = ", ".join(DAEMONS)
        if bool(names) == everything:
            raise click.UsageError(f"name one or more of {known}, or give --all")
        for name in names:
            if name not in DAEMONS:
                raise click.UsageError(f"there is no {printable(name)}; there is {known}")
        function(list(dict.fromkeys(names or DAEMONS)))

    return command


@_command
def start(names: list[str]) -> None:
    """Start daemons, through systemd."""
    load_config()  # its problems say more than systemd's "the unit failed"
    _tell_systemd("start", names, "started")


@_command
def stop(names: list[str]) -> None:
    """Stop daemons, through systemd."""
    _tell_systemd("stop", names, "stopped")


@_command
def restart(names: list[str]) -> None:
    """Restart daemons, unless the config is bad."""
    load_config()
    _tell_systemd("restart", names, "restarted")


@_command
def reload(names: list[str]) -> None:
    """Have daemons read the config again. If it is bad, they go on with the old one."""
    config, problems = try_config()
    installation.become_service(config)
    for name in names:
        try:
            answer = daemons.ask(name, "reload", config_path(), config)
        except TimeoutError:
            raise AlertdError(f"the {name} does not answer", "Restart it.") from None
        if problems := answer["bad_config"] if answer else problems:
            raise ConfigError(problems)
        click.echo(f"{name}: {'reloaded' if answer else 'not running'}")


@_command
def pause(names: list[str]) -> None:
    """Have daemons idle, also after a restart. Nothing is lost meanwhile."""
    _set_paused(names, paused=True)


@_command
def resume(names: list[str]) -> None:
    """End a pause."""
    _set_paused(names, paused=False)


def _tell_systemd(verb: str, names: list[str], done: str) -> None:
    if not installation.is_supervised(config_path()):
        raise AlertdError(
            f"systemd does not run alertd on {config_path()}",
            "Use `alertd run NAME`, and end it with Ctrl-C or SIGTERM.",
        )
    for name in names:
        systemctl.run(verb, systemctl.daemon_unit(name))
        click.echo(f"{name}: {done}")


def _set_paused(names: list[str], *, paused: bool) -> None:
    config = load_config()
    installation.become_service(config)
    for name in names:
        StateDirectory(config.state.directory).set_paused(name, paused)
        answer = None
        with suppress(TimeoutError):  # it will find out when it is restarted
            answer = daemons.ask(name, "status", config.path, config)
        click.echo(
            f"{name}: {'paused' if paused else 'resumed'}{'' if answer else ', not running'}"
        )


COMMANDS = (start, stop, restart, reload, pause, resume)
