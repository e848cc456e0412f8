"""A crontab, read as Debian's cron does."""

import re
import shlex
import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from alertd.config import schedules, values
from alertd.errors import AlertdError
from alertd.setup.importing import Import, Job, debian_cron
from alertd.systemd.naming import uid_of

SPOOL = Path("/var/spool/cron/crontabs")

_DEFAULTS = {"SHELL": "/bin/sh", "PATH": "/usr/bin:/bin"}
_VARIABLE = re.compile(r"""(["']?)([A-Za-z_]\w*)\1\s*=\s*("([^"]*)"|'([^']*)'|(.*))""")
_ENTRY = re.compile(
    r"-?(?P<schedule>@\S+|(?:\S+\s+){4}\S+)\s+(?P<rest>(?:(?P<word>\w[\w.@-]*)\s+)?(?P<command>.+))"
)
_NOT_CARRIED_OVER = ("MAILFROM", "CONTENT_TYPE", "CONTENT_TRANSFER_ENCODING")
_OF_CRON_ITSELF = ("MAILTO", "CRON_TZ", "LOGNAME", *_NOT_CARRIED_OVER)
# Words of a command that say nothing about its purpose.
_PLUMBING = re.compile(
    r"cd|if|then|fi|else|test|command|exec|env|nice|ionice|flock|timeout|chronic|sudo|sleep|true"
    r"|echo|(?:ba|da)?sh|php[\d.]*|python[\d.]*|perl|ruby|node|bundle|artisan|manage|console|rake|null"
    r"|system|run-parts|anacron|source|export|activate|\.?(?:bash_?)?(?:profile|rc)|su|runuser"
)
# Tests, redirections, locks, variables and users.
_NOT_WORDS = re.compile(
    r"\[[^\]]*\]|[12&]?>>?\s*\S+|\S+\.(?:lock|lck|pid)\b|\w+=\S*|(?:\bsu(?: -l?)?| -u) \w[\w-]*"
)
_DIFFERENCES = [
    "A run that exits with another status than 0 is mailed even if it prints nothing, and so is "
    "the next good one.",
    "Mail is paced by each recipient's `limit`, is masked, and has no empty lines.",
    "/etc/environment and PAM's limits are not applied.",
]


class _NeverRuns(Exception):
    """A job's schedule names no time, in Debian's cron or in alertd."""


def read(text: str, path: Path, user: str | None, has_secret: Callable[[str], bool]) -> Import:
    """The jobs of a crontab. Without a `user`, each line names its own."""
    found = Import([], [], list(debian_cron.file_notes(path, text)), _switch_off(path, user))
    variables = dict(_DEFAULTS)
    faults: dict[str, int] = {}  # the first line that has each
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line.startswith("#"):
            continue
        try:
            if "\ufffd" in line:
                raise ValueError("it is not UTF-8; save the file as UTF-8")
            if variable := _VARIABLE.fullmatch(line):
                value = variable[4] or variable[5] or variable[6] or ""
                variables[variable[2]] = value.rstrip()  # even within quotes
                of_line = debian_cron.variable_faults(variable[3])
            else:
                schedule, owner, command = _fields(line, user)
                found.jobs.append(_job(line, schedule, owner, command, variables, has_secret))
                of_line = debian_cron.job_faults(line, schedule, owner, command)
            for fault in of_line:
                faults.setdefault(fault, number)
        except _NeverRuns as reason:
            found.left_out.append(f"{path}, line {number}: {reason}")
        except ValueError as error:
            raise AlertdError(f"{path}, line {number}: {error}") from None
    if len(found.jobs) == 1 and not user and path.name != "crontab":
        found.jobs[0].name = path.name
    found.differences += [debian_cron.line_note(number, fault) for fault, number in faults.items()]
    found.differences += _DIFFERENCES
    return found


def _fields(line: str, user: str | None) -> tuple[str, str, str]:
    """Its schedule, user and command."""
    if not (entry := _ENTRY.fullmatch(line)):
        raise ValueError("it takes a schedule and a command")
    schedule = " ".join(entry["schedule"].split())
    word = entry["word"] or ""
    is_user, is_program = uid_of(word) is not None, word == "cd" or shutil.which(word)
    if user and is_user and not is_program:
        raise ValueError(f"it names the user {word}; for such a crontab, leave out --user")
    if not user and (not word or (is_program and not is_user)):
        raise ValueError("it names no user; for such a crontab, give --user NAME")
    return (schedule, user, entry["rest"]) if user else (schedule, word, entry["command"])


def _job(
    line: str,
    schedule: str,
    user: str,
    written: str,
    variables: dict[str, str],
    has_secret: Callable[[str], bool],
) -> Job:
    command, input_ = _split(written)
    job = Job(_name(command), line, {})
    _set_schedule(job, schedule)
    if schedule.lower() != schedules.AT_BOOT:
        _set_timezone(job, variables)
    script = f"printf %s {shlex.quote(input_)} | ({command}\n)" if input_ else command
    environment = {name: value for name, value in variables.items() if name not in _OF_CRON_ITSELF}
    if has_secret(script):  # any user can read a unit's command, but not its environment
        environment["SECRET_COMMAND"], script = script, 'eval "$SECRET_COMMAND"'
    addresses = variables.get("MAILTO", user).partition("#")[0].replace(",", " ").split()
    job.keys |= {"overlap": True, "user": user, "command": [variables["SHELL"], "-c", script]}
    if home := variables.get("HOME"):
        job.keys["directory"] = home
    job.keys |= {"environment": environment, "mail_output": "all" if addresses else "never"}
    job.mail_to = tuple(each if "@" in each else f"{each}@localhost" for each in addresses)
    job.differences += _differences(command, input_, variables)
    job.process()
    return job


def _set_schedule(job: Job, written: str) -> None:
    """Gives a job the times at which Debian's cron ran it. One that it never ran stays stopped."""
    as_run = debian_cron.schedule_as_run(written)
    schedule = job.keys["schedule"] = as_run or written
    backwards = "since it takes a range that runs backwards, like mon-sun, for empty"
    try:
        parsed = schedules.parse(schedule)
    except ValueError as error:
        if as_run:
            raise
        raise _NeverRuns(f"Debian's cron never ran it, since {error}") from None
    if parsed and parsed.next_time(time.time(), None) is None:
        raise _NeverRuns(f'cron never ran it, since "{schedule}" names a date that never comes')
    if not as_run:
        job.keys["autostart"] = False
        job.differences.append(
            f"Debian's cron never ran it, {backwards}. To have it run, remove autostart."
        )
    elif as_run != written:
        job.differences.append(f'Debian\'s cron ran it at "{as_run}", {backwards}. That stays.')


def _set_timezone(job: Job, variables: dict[str, str]) -> None:
    """Gives a job the zone of CRON_TZ, which cronie follows and Debian's cron does not."""
    if zone := variables.get("CRON_TZ", "").removeprefix(":"):
        try:
            job.keys["timezone"] = values.schedule_zone(zone).key
        except ValueError as error:
            job.differences.append(f"It runs by the host's time, and not by CRON_TZ: {error}.")
        else:
            job.differences.append(
                f"It runs by the time of {zone}, as in cronie. Debian's cron ignores CRON_TZ, and "
                "goes by the host's time. For that, remove timezone."
            )
    elif "TZ" in variables:
        job.differences.append("As in cron, TZ does not move its schedule. For that, set timezone.")


def _split(written: str) -> tuple[str, str]:
    """The command, and its input: what follows the first bare %, in which each ends a line."""
    command, percent, rest = re.split(r"(%|\Z)", re.sub(r"\\%|\\\\", _hidden, written), maxsplit=1)
    input_ = rest.replace("%", "\n").replace("\0", "%").replace("\1", "\\\\")
    input_ += "\n" * bool(percent and input_ and not input_.endswith("\n"))
    return command.replace("\0", "%").replace("\1", "\\").rstrip(), input_


def _hidden(escaped: re.Match[str]) -> str:
    return "\0" if escaped[0].endswith("%") else "\1"


def _name(command: str) -> str:
    """Its program, or its task, with the directory that it is in."""
    directory = re.match(r"\s*cd\s+(\S+?)(?:/current)?/?\s*(?:&&|;)", command)
    rest = _NOT_WORDS.sub(" ", command[directory.end() if directory else 0 :])
    words = (Path(word).name for word in re.findall(r"(?<![\w$-])[A-Za-z/.][\w/.:-]*", rest))
    stems = (re.sub(r"\.(sh|php|py|pl|rb|js)$", "", word) for word in words)
    task = next(
        (stem for stem in stems if stem.strip(".") and not _PLUMBING.fullmatch(stem)), "job"
    )
    return f"{Path(directory[1]).name}-{task}".strip("-") if directory else task


def _differences(command: str, input_: str, variables: dict[str, str]) -> Iterator[str]:
    if "/run/systemd/system" in command:
        yield "It is meant to do nothing under systemd, and may then count as failed. Remove it."
    elif re.match(r"(\[|test |command -v )[^;|]*&&", command):
        yield "When its first test is false, it counts as failed."
    if re.search(r"/dev/std(out|err)", command):
        yield "/dev/stdout and /dev/stderr cannot be opened. Write >&1 and >&2."
    if re.search(r"\bsu\s", command):
        yield "What su starts is out of reach of a stop and of `timeout`. Set `user` instead."
    if input_ and re.search(r"\bdate\b[^;|&)]*\+\S*$", command):
        yield "As in cron, its command ends at the first bare %. That cuts date's format short."
    for name in _NOT_CARRIED_OVER:
        if name in variables:
            yield f"{name} is not carried over."
    if variables.get("MAILTO") == "":
        yield "As MAILTO is empty, not even its failures are mailed. For those, remove mail_output."


def _switch_off(path: Path, user: str | None) -> list[str]:
    name = shlex.quote(user or "")
    if user and path.parent == SPOOL:
        return [f"sudo crontab -u {name} -l > {name}.crontab && sudo crontab -u {name} -r"]
    if user:
        return [f"sudo crontab -u {name} -e    # and put a # before each of these jobs"]
    if path.parent.name == "cron.d":  # where cron ignores a name with a dot
        return [f"sudo mv {shlex.quote(str(path))} {shlex.quote(f'{path}.imported')}"]
    return [f"sudoedit {shlex.quote(str(path))}    # and put a # before each of its jobs"]
