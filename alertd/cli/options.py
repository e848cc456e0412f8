"""What all commands share: their options, and how they fail."""

import os
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any, TypeVar

import click

from alertd import config
from alertd.display import printable, quoted
from alertd.durations import Duration
from alertd.errors import ConfigError

F = TypeVar("F", bound=Callable[..., Any])

json_option = click.option("--json", "as_json", is_flag=True, help="Report in JSON.")


def _moment(_context: click.Context, _option: click.Parameter, written: str | None) -> float | None:
    if written is None:
        return None
    if (days := {"today": 0, "yesterday": 1}.get(written.strip().lower())) is not None:
        written = str(date.today() - timedelta(days=days))
    with suppress(ValueError):  # the last time that the clock showed it
        at = datetime.combine(date.today(), datetime.strptime(written.strip(), "%H:%M").time())
        return (at - timedelta(days=at > datetime.now())).timestamp()
    with suppress(ValueError, OverflowError):
        return datetime.fromisoformat(written.strip()).timestamp()
    try:
        return time.time() - Duration.parse(written.removesuffix(" ago")).total_seconds
    except ValueError as error:
        raise click.BadParameter(printable(f'{error}, "yesterday" or "2026-03-09 07:30"')) from None


since_option = click.option(
    "--since", metavar="TIME", callback=_moment, help="Such as 8h, 22:00, yesterday or 2026-03-09."
)


def common(command: F) -> F:
    """The options that may stand before a command's name as well as after it."""

    def remember(context: click.Context, option: click.Parameter, value: object) -> None:
        if value:
            context.meta[f"alertd.{option.name}"] = value

    with_config = click.option(
        "--config",
        "-c",
        type=click.Path(path_type=Path, readable=False),
        metavar="FILE",
        help=f"The config, and FILE.d beside it. Default: $ALERTD_CONFIG or {config.DEFAULT_PATH}.",
        callback=remember,
        expose_value=False,
    )
    with_verbose = click.option(
        "--verbose", "-v", is_flag=True, help="Say more.", callback=remember, expose_value=False
    )
    return with_config(with_verbose(command))


def config_path() -> Path:
    given = click.get_current_context().meta.get("alertd.config")
    path = Path(given or os.environ.get("ALERTD_CONFIG") or config.DEFAULT_PATH).absolute()
    return config.DEFAULT_PATH if path.resolve() == config.DEFAULT_PATH.resolve() else path


def load_config() -> config.Config:
    return config.load(config_path())


def try_config() -> tuple[config.Config | None, list[str]]:
    """For commands that are of use with a bad config too: it, or else its problems."""
    try:
        return load_config(), []
    except ConfigError as error:
        return None, list(error.problems)


def is_verbose() -> bool:
    return "alertd.verbose" in click.get_current_context().meta


def section_name(written: str, kind: str, known: Collection[str]) -> str:
    """Takes `errors` as well as `watch.errors`."""
    name = written.removeprefix(f"{kind}.")
    if name not in known:
        have = f"there is {', '.join(known)}" if known else "there is none at all"
        raise click.UsageError(f"no [{kind}.NAME] called {quoted(name)} is enabled; {have}")
    return name
