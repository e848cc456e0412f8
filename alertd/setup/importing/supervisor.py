"""Turning Supervisor's programs into processes."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import get_args

from alertd.config import placeholders, schema
from alertd.errors import AlertdError
from alertd.setup.importing import Import, Job, supervisor_config
from alertd.setup.importing.supervisor_config import Section, SupervisorConfig, UnknownName

_CARRIED_OVER = {
    *"command environment directory user umask numprocs numprocs_start process_name".split(),
    *"stopsignal stopwaitsecs stopasgroup killasgroup autostart autorestart".split(),
    *"redirect_stderr priority".split(),
}
# Keys that are not carried over, at the values that change nothing.
_DEFAULTS = {"startsecs": "1", "startretries": "3", "exitcodes": "0", "serverurl": "AUTO"}
# These two are the same in Supervisor and in systemd.
_USUAL_UMASK = 0o022
_USUAL_OPEN_FILES = 1024
_STOP_SIGNALS = get_args(schema.Process.model_fields["stop_signal"].annotation)
_DIFFERENCES = [
    "Output goes to the journal, not to log files. Read it with `alertd logcat`.",
    "A program that keeps failing is started again every 2 s for ever, and that is mailed.",
    "None of a program's children outlives it.",
    "All start at once, with HOME and USER set to their user's.",
]

# Stand-ins that Supervisor's syntax takes for part of a word, and so keeps in one piece.
_UNKNOWN = "__alertd_unknown__"
_NUMBER = "__alertd_number_{width}__"
# As in %(process_num)02d. A %% is matched only to be passed over.
_PROCESS_NUM = re.compile(r"%%|%\(process_num\)(?:0(?P<width>[1-9]))?[dis]")


def read(path: Path) -> Import:
    """The programs in a config of Supervisor's as jobs, with notes on how they will differ.

    A program that cannot be carried over is left out, and does not hold up the others.
    """
    config = supervisor_config.read(path)
    daemon = config.sections.get("supervisord", Section({}))
    try:
        inherited, unknown = _daemons_variables(daemon)
        groups = _groups(config)
    except ValueError as error:
        raise AlertdError(f"{path}: {error}") from None
    jobs: dict[str, Job] = {}  # by the name of the section
    left_out = list(config.unread)
    for name, section in config.sections.items():
        kind, _, program = (each.strip() for each in name.partition(":"))
        file = next(file for file, names in config.files.items() if name in names)
        origin = f"[{name}] in {file}"
        if kind in ("eventlistener", "fcgi-program"):
            left_out.append(f"{origin}: alertd has nothing of this kind")
        elif kind == "program":
            named = section.with_names(
                program_name=program, group_name=groups.get(program, program)
            )
            try:
                job = Job(program, origin, _keys(named, daemon, inherited))
                job.process()  # raises if the config would refuse it
            except ValueError as error:
                left_out.append(f"{origin}: {error}")
            else:
                jobs[name] = replace(job, differences=list(_not_carried_over(section)))
    differences = [*_DIFFERENCES, *_daemons_differences(config, unknown)]
    for group in dict.fromkeys(groups.values()):
        differences.append(f"There are no groups. Name each process of {group}.")
    switch_off = list(_switch_off(config, set(jobs), groups))
    return Import(
        jobs=list(jobs.values()), left_out=left_out, differences=differences, switch_off=switch_off
    )


def _groups(config: SupervisorConfig) -> dict[str, str]:
    """The name of the `[group:NAME]` of each program that is in one, by the program's name."""
    return {
        program.strip(): name.removeprefix("group:").strip()
        for name, section in config.sections.items()
        if name.startswith("group:")
        for program in section.keys.get("programs", "").split(",")
    }


def _daemons_variables(daemon: Section) -> tuple[dict[str, str], list[str]]:
    """The variables of [supervisord], and the names of those whose values only it knows."""
    while True:
        try:
            # supervisord expands this key twice.
            once = replace(daemon, keys={"environment": daemon.text("environment")})
            variables = once.variables()
        except UnknownName as error:
            daemon = daemon.with_names(**{error.name: _UNKNOWN})
        except ValueError as error:
            raise ValueError(f"[supervisord]: {error}") from None
        else:
            known = {name: value for name, value in variables.items() if _UNKNOWN not in value}
            return known, [name for name in variables if name not in known]


def _keys(program: Section, daemon: Section, inherited: dict[str, str]) -> dict[str, object]:
    """The keys of the `[process.NAME]` for one of Supervisor's programs.

    `daemon` is the section [supervisord], and `inherited` has its variables.
    """
    program = program.with_environment(inherited)
    total, first = program.integer("numprocs", 1), program.integer("numprocs_start", 0)
    if total < 1:
        raise ValueError(f"with numprocs={total} it runs nothing")
    program = program.with_names(numprocs=total)
    keys: dict[str, object] = {"user": program.text("user") or daemon.text("user", "root")}
    if total == 1:
        keys |= _invocation(program.with_names(process_num=first), daemon, inherited)
    else:
        word = _free_placeholder(program, inherited)
        keys |= _invocation(_with_number_marks(program), daemon, inherited, word)
        keys["count"] = total
        if placeholders.is_in(str(keys), word):
            keys |= {"placeholder": word, "first_number": first}
    return keys | _limits(program, daemon) | _starting(program) | _stopping(program)


def _free_placeholder(program: Section, inherited: dict[str, str]) -> str:
    """A word for the placeholder that the program's text does not have in braces already."""
    text = " ".join([*program.keys.values(), *inherited.values()])
    words = ("n" * length for length in count(1))
    return next(word for word in words if not placeholders.is_in(text, word))


def _with_number_marks(program: Section) -> Section:
    """A copy of the program's section with the stand-in `_NUMBER` for each `%(process_num)d`."""

    def mark(found: re.Match[str]) -> str:
        return found[0] if found[0] == "%%" else _NUMBER.format(width=found["width"] or "")

    keys = {key: _PROCESS_NUM.sub(mark, text) for key, text in program.keys.items()}
    for key in ("command", "environment", "directory"):
        if "%(process_num)" in keys.get(key, "").replace("%%", ""):
            raise ValueError(f"in {key}, write the number as %(process_num)d or %(process_num)02d")
    return replace(program, keys=keys)


def _invocation(
    program: Section, daemon: Section, inherited: dict[str, str], placeholder: str = "n"
) -> dict[str, object]:
    """A program's `command`, `directory` and `environment`, as keys of a `[process.NAME]`.

    Each stand-in for the process's number becomes the `placeholder`, in braces.
    """

    def place(found: re.Match[str]) -> str:
        return f"{{{placeholder}:0{found[1]}}}" if found[1] else f"{{{placeholder}}}"

    def placed(text: str) -> str:
        return re.sub(_NUMBER.format(width=r"(\d?)"), place, text)

    variables = inherited | program.variables()
    program = program.with_environment(variables)
    if not (command := program.words("command")):
        raise ValueError("it has no command")
    # Supervisor sets these for every program, but few read them.
    for name, value in (
        ("SUPERVISOR_PROCESS_NAME", program.keys.get("process_name", "%(program_name)s")),
        ("SUPERVISOR_GROUP_NAME", "%(group_name)s"),
    ):
        if any(name in word for word in command):
            variables.setdefault(name, program.text(name, default=value))
    if not (directory := Path(program.text("directory"))).is_absolute():
        directory = Path("/", daemon.text("directory"), directory)
    return {
        "command": [placed(word) for word in command],
        "directory": placed(str(directory)),
        "environment": {name: placed(value) for name, value in variables.items()},
    }


def _limits(program: Section, daemon: Section) -> dict[str, object]:
    """The keys `umask` and `open_files` for a program, where they differ from the usual."""
    keys: dict[str, object] = {}
    umask = (program if "umask" in program.keys else daemon).octal("umask", _USUAL_UMASK) & 0o777
    if umask != _USUAL_UMASK:
        keys["umask"] = f"{umask:03o}"
    if (open_files := daemon.integer("minfds", _USUAL_OPEN_FILES)) > _USUAL_OPEN_FILES:
        keys["open_files"] = open_files
    return keys


def _starting(program: Section) -> dict[str, object]:
    """The keys `autostart` and `restart` for one of Supervisor's programs."""
    restart = "on-failure"
    if program.text("autorestart", "unexpected").lower() != "unexpected":
        restart = "always" if program.boolean("autorestart", True) else "never"
    return {"autostart": program.boolean("autostart", True), "restart": restart}


def _stopping(program: Section) -> dict[str, object]:
    """The keys that say how one of Supervisor's programs is stopped, and how long that may take."""
    keys: dict[str, object] = {"stop_timeout": f"{max(program.integer('stopwaitsecs', 10), 1)}s"}
    signal, as_group = program.stop_signal(), program.boolean("stopasgroup", False)
    if signal in _STOP_SIGNALS:
        return keys | {"stop_signal": signal, "stop_as_group": as_group}
    target = "-- -$MAINPID" if as_group else "$MAINPID"
    return keys | {"stop_command": ["sh", "-c", f"kill -s {signal} {target}"]}


def _not_carried_over(program: Section) -> Iterator[str]:
    """A note for each setting of a program that has an effect, and that alertd leaves behind."""
    for key, value in program.keys.items():
        is_for_logs = key.startswith(("stdout_", "stderr_"))
        if key not in _CARRIED_OVER and not is_for_logs and value != _DEFAULTS.get(key):
            yield f"{key} = {value} is not carried over."


def _daemons_differences(config: SupervisorConfig, unknown: list[str]) -> Iterator[str]:
    """Notes on how the settings of [supervisord] are carried over, or on its absence.

    `unknown` names its variables whose values only supervisord knows.
    """
    if not (daemon := config.sections.get("supervisord")):
        yield (
            "This file has no [supervisord], whose environment, umask and minfds hold for all "
            "programs. To keep those, import supervisord.conf instead."
        )
        return
    for name in unknown:
        yield f"{name} of [supervisord] is not set, since only supervisord knows its value."
    usual = {"umask": ("022", "0022", "22"), "directory": ("/",)}
    for key, values in usual.items():
        if daemon.keys.get(key, values[0]) not in values:
            yield (
                f"The {key} of [supervisord] holds. supervisord ignores it when it runs in the "
                "foreground, as Debian's does."
            )


def _switch_off(
    config: SupervisorConfig, imported: set[str], groups: dict[str, str]
) -> Iterator[str]:
    """The steps that take the imported programs from Supervisor, and leave it the others."""
    # supervisord refuses a group that names a program which is gone.
    losing = {f"group:{group}" for name, group in groups.items() if f"program:{name}" in imported}
    keeping = {f"group:{g}" for name, g in groups.items() if f"program:{name}" not in imported}
    gone = imported | (losing - keeping)
    for file, names in config.files.items():
        edits = [f"remove [{name}]" for name in names if name in gone]
        edits += [f"take those programs out of [{n}]" for n in names if n in losing & keeping]
        if edits and gone.issuperset(names):
            yield f"sudo mv {shlex.quote(str(file))} {shlex.quote(f'{file}.imported')}"
        elif edits:
            yield f"sudoedit {shlex.quote(str(file))}    # and {', '.join(edits)}"
    yield "sudo supervisorctl update    # which stops them"
