"""Making the units, and what runs, match the config."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path

from alertd.config import Config
from alertd.config.files import drop_in_directory
from alertd.errors import AlertdError, ConfigError
from alertd.processes import checking, installed, units, watching
from alertd.processes.units import Bundle
from alertd.systemd import naming, systemctl

# Set while instances may still run on the old files, so that an interrupted apply is finished.
_STALE = "stale"
_NOTHING = Bundle({}, ())
_OTHER_PLACES = (Path("/run/systemd/system"), Path("/usr/lib/systemd/system"))


@dataclass(frozen=True)
class Change:
    """What `apply` will do to one process: the files to change, the units to stop and start."""

    name: str
    write: Mapping[str, str]
    delete: Sequence[str]
    retire: Sequence[str]  # units to stop and disable
    restart: Sequence[str]
    start: Sequence[str]
    enable: Sequence[str]

    def __bool__(self) -> bool:
        return any((self.write, self.delete, self.retire, self.restart, self.enable))

    def actions(self) -> Iterator[tuple[str, Sequence[str]]]:
        """Yields the change's steps for a person to read: each verb with its units or files."""
        idle = [unit for unit in self.enable if unit not in self.start]
        for verb, objects in (
            ("stop", self.retire),
            ("remove", self.delete),
            ("write", list(self.write)),
            ("restart", self.restart),
            ("start", self.start),
            ("add, stopped like the rest", idle),
        ):
            if objects:
                yield verb, objects


def wanted(config: Config) -> dict[str, Bundle]:
    """The files and units that a config asks for, by process.

    It raises a `ConfigError` if the config is unsafe, or if this machine cannot run it.
    """
    if problems := checking.unsafe_files(config) + checking.problems(config):
        raise ConfigError(problems)
    bundles = {
        name: units.bundle(name, process, installed.DIRECTORY, _surroundings(name, config))
        for name, process in config.process.items()
    }
    controllers = Path("/sys/fs/cgroup/cgroup.controllers")
    kernel_limits_memory = controllers.exists() and "memory" in controllers.read_text().split()
    if limits := units.limits(config, kernel_limits_memory=kernel_limits_memory):
        bundles[units.LIMITS] = limits
    for name, bundle in bundles.items():
        _refuse_foreign_files(name, bundle)
    return bundles


def _surroundings(name: str, config: Config) -> units.Surroundings:
    """What shapes a process's units beside its own section, by the config and this machine."""
    process = config.process[name]
    file = process.environment_file
    private = (config.path, drop_in_directory(config.path), config.state.directory)
    return units.Surroundings(
        has_one_stream=bool(process.schedule) and config.mail_output(name) == "all",
        root_reads_environment_file=bool(file and units.is_read_by_root(file)),
        hidden_paths=private if checking.is_let_in_by_group(process.user) else (),
    )


def changes(bundles: Mapping[str, Bundle]) -> list[Change]:
    """The changes that give this machine exactly these bundles: one for each process that differs.

    A process that is installed and has no bundle is removed.
    """
    names = dict.fromkeys([*bundles, *installed.names()])
    return [change for name in names if (change := _change(name, bundles.get(name, _NOTHING)))]


def carry_out(changes: Sequence[Change], before_starting: Callable[[], None]) -> None:
    """Makes the changes: stops units, writes and removes files, and starts units.

    `before_starting` is called once systemd has read the new files. It raises if what was started
    does not stay up.
    """

    def run_systemctl(*verb: str, to: Callable[[Change], Sequence[str]]) -> None:
        if chosen := [unit for change in changes for unit in to(change)]:
            systemctl.run(*verb, "--", *chosen)

    # Under their old files, so that they stop the way that they were meant to.
    run_systemctl("stop", to=lambda change: change.retire)
    run_systemctl("disable", "--no-reload", to=lambda change: change.retire)
    systemctl.forget_failures([unit for change in changes for unit in change.retire])
    for change in changes:
        installed.set_flag(change.name, _STALE, bool(change.restart))
        installed.write(change.write)
        if units.template(change.name) in change.delete:
            installed.set_flag(change.name, "paused", False)
            installed.set_flag(change.name, installed.APPLIED, False)
        for file in change.delete:
            installed.remove(file)
    systemctl.run("daemon-reload")
    before_starting()
    began, failure = time.time(), None
    for change in (change for change in changes if installed.is_scheduled(change.name)):
        units.boot_marker(change.name).mkdir(exist_ok=True)  # as with cron, this is no boot
    started = [unit for change in changes for unit in (*change.restart, *change.start)]
    for verb, which in (("try-restart", attrgetter("restart")), ("start", attrgetter("start"))):
        try:
            run_systemctl(verb, to=which)
        except AlertdError as error:  # as when a program ends at once, which is then told better
            failure = AlertdError(error.cause, "Mend that, and apply again.")
    run_systemctl("reenable", to=lambda change: change.enable)
    for change in changes:
        installed.set_flag(change.name, _STALE, False)
    watching.require_up(started, began)
    if failure:
        raise failure


def _change(name: str, bundle: Bundle) -> Change:
    """What has to change for one process to have its bundle. An empty bundle removes it."""
    files = installed.files(name)
    enabled = installed.enabled(name) if name in installed.names() else []
    patterns = [naming.instance_unit(name, "*"), naming.timer_unit(name)]
    loaded = systemctl.show(patterns, "ActiveState") if files else []
    running = [
        facts["Id"] for facts in loaded if facts["ActiveState"] not in ("inactive", "failed")
    ]
    write = {file: text for file, text in bundle.files.items() if files.get(file) != text}
    delete = [file for file in files if file not in bundle.files]
    timer = naming.timer_unit(name)
    # A scheduled run is left to finish. The next one has the new files.
    runs = (
        [unit for unit in running if "@" in unit]
        if timer in bundle.enabled and timer in files
        else []
    )
    staying = [*bundle.enabled, *runs]
    retire = [unit for unit in dict.fromkeys([*enabled, *running]) if unit not in staying]
    is_stale = installed.has_flag(name, _STALE)
    changed = [
        unit
        for unit in bundle.enabled
        if is_stale or any(units.is_read_for(file, unit) for file in (*write, *delete))
    ]
    new = [unit for unit in bundle.enabled if unit not in enabled]
    autostart_changed = bool(enabled) and installed.is_manual(name) == bundle.autostart
    # One that has failed for good gets another try with what has changed.
    failed = [
        facts["Id"]
        for facts in loaded
        if facts["ActiveState"] == "failed" and facts["Id"] in changed
    ]
    is_stopped = enabled and not autostart_changed and not set(enabled) & {*running, *failed}
    stays_stopped = is_stopped or installed.has_flag(name, "paused") or not bundle.autostart
    starting = set(bundle.enabled) - set(running) if autostart_changed else {*new, *failed}
    return Change(
        name,
        write=write,
        delete=delete,
        retire=retire,
        restart=[unit for unit in changed if unit in running],
        start=[unit for unit in bundle.enabled if unit in starting and not stays_stopped],
        enable=bundle.enabled if autostart_changed else new,
    )


def _refuse_foreign_files(name: str, bundle: Bundle) -> None:
    """Raises a `ConfigError` if one of a bundle's units exists, and alertd did not write it."""
    for file in bundle.files:
        for path in (place / file for place in (installed.DIRECTORY, *_OTHER_PLACES)):
            if (
                "/" not in file
                and (path.exists() or path.is_symlink())
                and not installed.is_ours(path)
            ):
                raise ConfigError(
                    [f"[process.{name}]: alertd did not write {path}; use another name"]
                )
