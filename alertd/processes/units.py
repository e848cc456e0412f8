"""The unit files that a config comes to."""

import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from alertd import access
from alertd.config import Config, schedules, schema
from alertd.systemd import calendar, naming, systemctl, unitfile
from alertd.systemd.unitfile import command, path, seconds

MARK = "# Written by `alertd apply`, which will overwrite or remove it."
FORMAT = "X-Format=2"  # in each template. The package's upgrade rewrites those without it
LIMITS = "limits"
LAST_EXITS = Path("/run/alertd-exits")

_HERE = Path(__file__).parent
_RESTART_DELAY = 2.0
_CALL_WATCHDOG = 600.0
NEVER_STARTED = "alertd-manual.target"  # only records which units there are
_RESTARTS = {"always": "always", "on-failure": "on-failure", "never": "no"}
_CLEAN_SIGNALS = "SIGHUP SIGINT SIGTERM SIGPIPE"  # systemd takes a death by these for a success
_AFTER = "network.target"
_AFTER_FOR_JOBS = f"{_AFTER} remote-fs.target nss-user-lookup.target"  # as Debian's cron.service


@dataclass(frozen=True)
class Bundle:
    """The files and the enabled units of one process. Paths are within the directory of units."""

    files: Mapping[str, str]
    enabled: tuple[str, ...]  # its instances, or its timer
    autostart: bool = True


@dataclass(frozen=True)
class Surroundings:
    """What shapes a process's units beside its own section."""

    # Only in one stream do stdout and stderr keep their order, and then neither is an error.
    has_one_stream: bool
    root_reads_environment_file: bool
    hidden_paths: Sequence[Path]


def template(name: str) -> str:
    """The name of a process's template unit, such as alertd-queue@.service."""
    return naming.instance_unit(name, "")


def side_file(name: str, which: str) -> str:
    """The relative path of a file of alertd's in the drop-in directory of a process's template.

    systemd reads only the files there that end in `.conf`.
    """
    return f"{template(name)}.d/{which}"


def instance_files(unit: str) -> tuple[str, str]:
    """The drop-in and the environment file of an instance that has its own number.

    The drop-in's name sorts early, so that the user's own drop-ins overrule it.
    """
    return f"{unit}.d/00-alertd.conf", f"{unit}.d/environment"


def is_read_for(file: str, unit: str) -> bool:
    """Whether a file of a bundle has settings of this instance or timer."""
    owner = file.partition("/")[0].removesuffix(".d")
    return owner in (unit, template(naming.process_of(unit)))


def bundle(
    name: str, process: schema.Process, directory: Path, surroundings: Surroundings
) -> Bundle:
    """The files and units of a process, for the directory of units."""
    unpaused = f"ConditionPathExists=!{directory / side_file(name, 'paused')}"
    unit = [
        f"Description={name} %i, kept by alertd",
        f"After={_AFTER_FOR_JOBS if process.schedule else _AFTER}",
        "PartOf=alertd.target",
        "StartLimitIntervalSec=0",
        unpaused,
        FORMAT,
    ]
    program, files = _programs(name, process, directory, surroundings)
    sections = {"Unit": unit, "Service": _service(name, process, surroundings) + program}
    if process.schedule:
        files |= _schedule_files(name, process, directory, unpaused)
        enabled = [naming.timer_unit(name)]
    else:
        wanted_by = "multi-user.target alertd.target" if process.autostart else NEVER_STARTED
        sections["Install"] = [f"WantedBy={wanted_by}"]
        enabled = [naming.instance_unit(name, number + 1) for number in range(process.count)]
    files = {template(name): unitfile.text(MARK, sections), **files}
    return Bundle(files, tuple(enabled), process.autostart)


def _programs(
    name: str, process: schema.Process, directory: Path, surroundings: Surroundings
) -> tuple[list[str], dict[str, str]]:
    """What a process's instances run: the lines for its template, and the files beside that."""
    files = {}

    def lines_for(instance: schema.Process, environment: str) -> list[str]:
        lines = _program(name, instance, surroundings)
        if instance.environment:
            # Not Environment=, which any user can see with `systemctl show`.
            files[environment] = unitfile.environment_file(instance.environment)
            lines.append(f"EnvironmentFile={directory / environment}")
        return lines

    if process.schedule or not process.placeholder:
        return lines_for(process.instances()[0], side_file(name, "environment")), files
    for number, instance in enumerate(process.instances(), 1):
        drop_in, environment = instance_files(naming.instance_unit(name, number))
        files[drop_in] = unitfile.text(MARK, {"Service": lines_for(instance, environment)})
    return [], files


def _schedule_files(
    name: str, process: schema.Process, directory: Path, unpaused: str
) -> dict[str, str]:
    """A scheduled process's timer, and the service by which that starts a run."""
    assert process.schedule
    if calendars := calendar.expressions(process.schedule, process.timezone, date.today().year):
        when = [f"OnCalendar={path(each)}" for each in calendars]
        times = calendars
        if schedules.parse(process.schedule):
            script = [sys.executable, "-IS", schedules.__file__]
            times = ["--crontab", *script, process.schedule, str(process.timezone or "")]
        is_due = _script("due", str(directory / naming.timer_unit(name)), *times)
    else:
        when, is_due = ["OnBootSec=1s"], command(["/bin/mkdir", str(boot_marker(name))])
    return _timed(
        name,
        what=f"the schedule of {name}",
        when=[*when, "AccuracySec=1ms"],
        commands=[f"ExecCondition={is_due}", f"ExecStart={command(trigger(name))}"],
        conditions=[unpaused],
        autostart=process.autostart,
    )


def trigger(name: str) -> list[str]:
    """The command that starts a scheduled run, and prints its unit."""
    return ["/bin/sh", str(_HERE / "scripts" / "trigger"), name]


def boot_marker(name: str) -> Path:
    """The path that exists once an @reboot job has run since this boot, or is not to run."""
    return Path(f"/run/alertd-{name}.booted")


def limits(config: Config, *, kernel_limits_memory: bool) -> Bundle | None:
    """The one timer that enforces the limits which systemd cannot, or None if none is needed."""
    arguments: list[str] = []
    for name, process in config.process.items():
        nanoseconds = round((process.cpu_limit or 0) * 1e9)
        kib = 0 if kernel_limits_memory else (process.memory_limit or 0) // 1024
        if nanoseconds or kib:
            verb = "stop" if process.schedule else "try-restart"
            arguments += [naming.instance_unit(name, "*"), verb, str(nanoseconds), str(kib)]
    if not arguments:
        return None
    when = ["OnActiveSec=5s", "OnUnitActiveSec=5s", "AccuracySec=1s"]
    files = _timed(
        LIMITS,
        what="the limits of processes",
        when=when,
        commands=[f"ExecStart={_script('limits', *arguments)}"],
        conditions=[],
    )
    return Bundle(files, (naming.timer_unit(LIMITS),))


def arguments(process: schema.Process) -> tuple[str, ...]:
    """The command that a process runs: its own, or the one that calls its `call`."""
    if process.command:
        return process.command
    assert process.call
    return (sys.executable, "-P", str(_HERE / "call.py"), process.call, str(process.interval))


def is_read_by_root(environment_file: Path) -> bool:
    """Whether systemd may read an environment_file as root, since only root can change it.

    Whoever could change it, or link it to another, would else get at what only root may.
    """
    return all(map(access.is_roots_alone, access.paths_leading_to(environment_file)))


def _program(name: str, process: schema.Process, surroundings: Surroundings) -> list[str]:
    """The lines of [Service] that say what an instance runs, and where."""
    identifier, loader = naming.identifier(name), []
    if (file := process.environment_file) and not surroundings.root_reads_environment_file:
        script = str(_HERE / "environment.py")
        loader = [sys.executable, "-IS", script, str(file), " ".join(process.environment)]
    launch = ("launch", "--one-stream" if surroundings.has_one_stream else identifier, *loader)
    lines = [
        f"ExecStart={_script(*launch, *arguments(process))}",
        f"WorkingDirectory={path(process.directory or '-~')}",
    ]
    if process.stop_command:
        stop = _script("stop", str(process.stop_timeout), *launch[1:], *process.stop_command)
        lines.append("ExecStop=" + re.sub(r"\$\$(MAINPID\b|\{MAINPID\})", "${MAINPID}", stop))
    if not process.stop_as_group:
        # As root. Should it fail, systemd still signals them all.
        stopping = command([sys.executable, "-IS", str(_HERE / "stopping.py")])
        lines.append(f"ExecStop=-+{stopping} %n")
    return lines


def _service(name: str, process: schema.Process, surroundings: Surroundings) -> list[str]:
    """The lines of [Service] that all instances share."""
    identifier = naming.identifier(name)
    instance = 1 if process.schedule else "%i"
    lines = [
        "Type=exec",
        f"ExecStopPost=+{_script('exited')} {LAST_EXITS} %n",  # as root
        f"User={process.user}",
        f"Environment=ALERTD_PROCESS={name} ALERTD_INSTANCE={instance} PYTHONUNBUFFERED=1"
        f" ALERTD_STOP_TIMEOUT={process.stop_timeout}",
        f"SyslogIdentifier={identifier}",
        f"SyslogLevel={naming.STDOUT if surroundings.has_one_stream else naming.STDERR}",
        "LogRateLimitBurst=10000000",  # or journald drops the traceback that follows a burst
        "IgnoreSIGPIPE=no",  # as in a shell
        "CPUAccounting=yes",
    ]
    if process.schedule:
        lines.append("ExitType=cgroup")  # what a run has started may finish
    else:
        lines += [f"Restart={_RESTARTS[process.restart]}", f"RestartSec={seconds(_RESTART_DELAY)}"]
    if process.restart == "on-failure":
        lines.append(f"RestartForceExitStatus={_CLEAN_SIGNALS}")
    if process.overlap:
        lines.append("X-Overlap=yes")  # for the trigger
    if process.stop_signal != "TERM":
        lines.append(f"KillSignal=SIG{process.stop_signal}")
    if process.timeout:
        lines.append(f"RuntimeMaxSec={seconds(process.timeout)}")
    if watchdog := process.watchdog or (process.call and _CALL_WATCHDOG):
        lines += [f"WatchdogSec={seconds(watchdog)}", "NotifyAccess=all"]
    if process.memory_limit:
        lines += [f"MemoryMax={process.memory_limit}", "MemorySwapMax=0"]
    if process.umask:
        lines.append(f"UMask={process.umask:0>4}")
    if process.open_files:
        soft, hard = (max(process.open_files, each) for each in systemctl.default_open_files())
        lines.append(f"LimitNOFILE={soft}:{hard}")
    # With a stop_command, its script keeps the time, and must not be cut short.
    margin = 1 if process.stop_command else 0
    lines.append(f"TimeoutStopSec={seconds(process.stop_timeout + margin)}")
    if process.environment_file and surroundings.root_reads_environment_file:
        lines.append(f"EnvironmentFile={path(process.environment_file)}")
    if hidden := [unitfile.word(f"-{each}") for each in surroundings.hidden_paths]:
        lines.append(f"InaccessiblePaths={' '.join(hidden)}")
    return lines


def _timed(
    name: str,
    what: str,
    when: list[str],
    commands: list[str],
    conditions: list[str],
    *,
    autostart: bool = True,
) -> dict[str, str]:
    """The files of a timer, and of the one-shot service that it starts.

    `what` is for their descriptions. `when`, `commands` and `conditions` are lines of [Timer], of
    [Service] and of the timer's [Unit].
    """
    unit = [f"Description=alertd: {what}", "StartLimitIntervalSec=0"]
    # It runs as root, only to tell systemd what to do. The level spares the journal each start.
    service = ["Type=oneshot", *commands, "LogLevelMax=notice", "NoNewPrivileges=yes"]
    timer = {
        "Unit": [*unit, "PartOf=alertd.target", *conditions],
        "Timer": when,
        "Install": [f"WantedBy={'timers.target alertd.target' if autostart else NEVER_STARTED}"],
    }
    return {
        f"alertd-{name}.service": unitfile.text(MARK, {"Unit": unit, "Service": service}),
        naming.timer_unit(name): unitfile.text(MARK, timer),
    }


def _script(name: str, *arguments: str) -> str:
    """The command line that runs one of the shell scripts in `scripts/`."""
    return command(["/bin/sh", str(_HERE / "scripts" / name), *arguments])
