"""Supervisor's programs, read as supervisord does."""

import configparser
import glob
import re
import shlex
import socket
from collections.abc import Iterator, Mapping
from pathlib import Path

from alertd.errors import AlertdError
from alertd.setup.dotenv import read_text
from alertd.setup.importing import Import, Job
from alertd.systemd import unitfile

Section = Mapping[str, str]

_EXPANDED = ("command", "environment", "directory")
_CARRIED_OVER = {
    *_EXPANDED,
    *"numprocs numprocs_start process_name user stopsignal stopwaitsecs autostart".split(),
    *"autorestart stopasgroup killasgroup redirect_stderr priority".split(),
}
_RESTARTS = {"unexpected": "on-failure", True: "always", False: "never"}
_ITS_ENVIRONMENT = {"PATH": unitfile.PATH}  # of supervisord, which systemd starts
_VARIABLE = re.compile(r"""\s*(\w+)\s*=\s*("[^"]*"|'[^']*'|[^,]*?)\s*(?:,|\Z)""")
_DIFFERENCES = [
    "Output goes to the journal, not to log files. Read it with `alertd logcat`.",
    "A program that keeps failing is started again every 2 s for ever, and that is mailed.",
    "The stop signal goes to its children too, and none outlives it.",
    "All start at once, with HOME and USER set to their user's.",
]


def read(path: Path) -> Import:
    files = {path: _parse(path)}
    for pattern in files[path].get("include", {}).get("files", "").split():
        pattern = _expand(
            pattern, {"here": str(path.parent), "host_node_name": socket.gethostname()}
        )
        files |= {Path(f): _parse(Path(f)) for f in sorted(glob.glob(str(path.parent / pattern)))}  # noqa: PTH207
    sections = {name: (file, keys) for file, each in files.items() for name, keys in each.items()}
    groups = {
        program.strip(): name.partition(":")[2]
        for name, (_, keys) in sections.items()
        for program in keys.get("programs", "").split(",") * name.startswith("group:")
    }
    jobs, used, own = list[Job](), dict[Path, None](), files[path].get("supervisord", {})
    for name, (file, keys) in sections.items():
        if name.startswith("program:"):
            program = name.partition(":")[2].strip()
            try:
                jobs += _jobs(program, groups.get(program, program), keys, own, file)
            except ValueError as error:
                raise AlertdError(f"{file}: [{name}]: {error}") from None
            used[file] = None
    others = [name for name in sections if name.startswith(("eventlistener:", "fcgi-program:"))]
    left_out = [f"[{name}] is not carried over." for name in others]
    grouped = [
        f"There are no groups. Name each process of {g}." for g in dict.fromkeys(groups.values())
    ]
    switch_off = [
        f"sudoedit {shlex.quote(str(file))}    # and remove its [program:...] sections"
        if "supervisord" in files[file] or files[file].keys() & others
        else f"sudo mv {shlex.quote(str(file))} {shlex.quote(f'{file}.imported')}"
        for file in used
    ]
    stop = "sudo supervisorctl update    # which stops them"
    return Import(jobs, [*_DIFFERENCES, *grouped, *left_out], [*switch_off, stop])


def _parse(path: Path) -> dict[str, dict[str, str]]:
    parser = configparser.RawConfigParser(inline_comment_prefixes=(";", "#"), strict=False)
    try:
        parser.read_string(read_text(path, None), str(path))
    except configparser.Error as error:
        raise AlertdError(" ".join(error.message.split())) from None
    return {name: dict(parser[name]) for name in parser.sections()}


def _jobs(program: str, group: str, keys: Section, own: Section, file: Path) -> Iterator[Job]:
    """One for each number if that is written into it, since instances differ only in theirs."""
    count, first = int(keys.get("numprocs", 1)), int(keys.get("numprocs_start", 0))
    is_numbered = count > 1 and any("%(process_num)" in keys.get(key, "") for key in _EXPANDED)
    names = {"program_name": program, "group_name": group, "numprocs": count}
    names |= {"here": str(file.parent), "host_node_name": socket.gethostname()}
    for number in range(first, first + (count if is_numbered else min(count, 1))):
        variables = _variables(own.get("environment", ""), names, {})
        values = {**names, "process_num": number}
        variables |= _variables(keys.get("environment", ""), values, variables)
        values |= {f"ENV_{name}": value for name, value in (_ITS_ENVIRONMENT | variables).items()}
        if not (command := shlex.split(_expand(keys.get("command", ""), values))):
            raise ValueError("it has no command")
        section: dict[str, object] = {
            "command": command,
            "user": _expand(keys.get("user") or own.get("user", "root"), values),
            "directory": _expand(keys.get("directory") or own.get("directory", "/"), values),
            "count": 1 if is_numbered else count,
            "environment": variables,
            **_behaviour(keys),
        }
        lost = [
            k for k in keys if k not in _CARRIED_OVER and not k.startswith(("stdout_", "stderr_"))
        ]
        yield Job(
            f"{program}-{number}" if is_numbered else program,
            f"[program:{program}] in {file}",
            section,
            differences=[f"{key} = {keys[key]} is not carried over." for key in lost],
        )


def _behaviour(keys: Section) -> dict[str, object]:
    restart = keys.get("autorestart", "unexpected").lower()
    return {
        "stop_signal": keys.get("stopsignal", "TERM").upper().removeprefix("SIG"),
        "stop_timeout": f"{max(int(keys.get('stopwaitsecs', 10)), 1)}s",
        "autostart": _boolean(keys.get("autostart", "true")),
        "restart": _RESTARTS[restart if restart == "unexpected" else _boolean(restart)],
    }


def _variables(written: str, values: Mapping[str, object], known: Section) -> dict[str, str]:
    inherited = {f"ENV_{name}": value for name, value in {**_ITS_ENVIRONMENT, **known}.items()}
    text, variables, done = _expand(written, {**values, **inherited}).strip(), {}, 0
    while done < len(text):
        if not (found := _VARIABLE.match(text, done)):
            raise ValueError('its environment is not of the form KEY="value",KEY2="value"')
        variables[found[1]], done = found[2].strip("'\""), found.end()
    return variables


def _expand(text: str, values: Mapping[str, object]) -> str:
    try:
        return text % values
    except KeyError as error:
        raise ValueError(f"only supervisord knows %({error.args[0]})s; write its value") from None
    except TypeError:
        raise ValueError("a % that is meant as it is has to be written %%") from None


def _boolean(written: str) -> bool:
    if (value := configparser.RawConfigParser.BOOLEAN_STATES.get(written.lower())) is None:
        raise ValueError(f'"{written}" is neither true nor false')
    return value
