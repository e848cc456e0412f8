"""Reading a crontab as Debian's cron does, and turning its jobs into processes."""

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
# A line that sets a variable, such as: MAILTO = "ops@example.com"
_VARIABLE = re.compile(
    r"""(["']?)(?P<name>[A-Za-z_]\w*)\1\s*=\s*"""  # the name may be in quotes too
    r"""(?P<written>"(?P<double>[^"]*)"|'(?P<single>[^']*)'|(?P<bare>.*))"""
)
# A job's line, such as: 30 3 * * * root /usr/local/bin/backup
_ENTRY = re.compile(
    r"-?(?P<schedule>@\S+|(?:\S+\s+){4}\S+)\s+"  # a nickname, or five fields
    r"(?P<rest>(?:(?P<word>\w[\w.@-]*)\s+)?(?P<command>.+))"  # the first word may be a user
)
_NOT_CARRIED_OVER = ("MAILFROM", "CONTENT_TYPE", "CONTENT_TRANSFER_ENCODING")
_OF_CRON_ITSELF = ("MAILTO", "CRON_TZ", "LOGNAME", *_NOT_CARRIED_OVER)
# Words that say nothing of a command's purpose, like all but the last in "nice php artisan mail".
_GENERIC_WORDS = re.compile(
    r"cd|if|then|fi|else|test|command|exec|source|export|sleep|true|echo"  # the shell's own
    r"|env|nice|ionice|flock|timeout|chronic|sudo|su|runuser|run-parts|anacron"  # wrappers
    r"|(?:ba|da)?sh|php[\d.]*|python[\d.]*|perl|ruby|node"  # interpreters
    r"|bundle|artisan|manage|console|rake"  # frameworks' task runners
    r"|null|system|activate|\.?(?:bash_?)?(?:profile|rc)"  # the ends of usual paths
)
# The parts of a command in which its name is not looked for.
_NOT_WORDS = re.compile(
    r"\[[^\]]*\]"  # a test: [ -x /usr/bin/backup ]
    r"|[12&]?>>?\s*\S+"  # a redirection: >> /var/log/backup.log
    r"|\S+\.(?:lock|lck|pid)\b"  # a lock file: /run/backup.lock
    r"|\w+=\S*"  # a variable: APP_ENV=production
    r"|(?:\bsu(?: -l?)?| -u) \w[\w-]*"  # a user: su - postgres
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
    """The jobs in a crontab's text, with notes on how they will differ under alertd.

    Without a `user`, each line names its own. `has_secret` says whether a command has to be hidden
    from other users. Raises `AlertdError` for a line that cannot be read.
    """
    found = Import(
        jobs=[],
        left_out=[],
        differences=list(debian_cron.file_notes(path, text)),
        switch_off=_switch_off(path, user),
    )
    variables = dict(_DEFAULTS)
    faults: dict[str, int] = {}  # the first line that has each
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line.startswith("#"):
            continue
        try:
            if "\ufffd" in line:
                raise ValueError("it is not UTF-8; save the file as UTF-8")
            if variable := _VARIABLE.fullmatch(line):
                value = variable["double"] or variable["single"] or variable["bare"] or ""
                variables[variable["name"]] = value.rstrip()  # even within quotes
                of_line = debian_cron.variable_faults(variable["written"])
            else:
                schedule, owner, command = _fields(line, user)
                job = _job(
                    line,
                    schedule=schedule,
                    user=owner,
                    written=command,
                    variables=variables,
                    has_secret=has_secret,
                )
                found.jobs.append(job)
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
    """The schedule, user and command in a job's line of a crontab.

    `user` is the crontab's owner, or None if each line names one. Raises `ValueError` if the line
    seems to be of the other sort.
    """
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
    *,
    schedule: str,
    user: str,
    written: str,
    variables: dict[str, str],
    has_secret: Callable[[str], bool],
) -> Job:
    """The job for one line of a crontab, under the variables that were set above that line.

    `written` is its command as the line has it, with any input after a %.
    """
    command, input_ = _split(written)
    job = Job(_name(command), origin=line, keys={})
    _set_schedule(job, schedule)
    if schedule.lower() != schedules.AT_BOOT:
        _set_timezone(job, variables)
    script = f"printf %s {shlex.quote(input_)} | ({command}\n)" if input_ else command
    environment = {name: value for name, value in variables.items() if name not in _OF_CRON_ITSELF}
    if has_secret(script):  # any user can read a unit's command, but not its environment
        environment["SECRET_COMMAND"] = script
        script = 'eval "$SECRET_COMMAND"'
    addresses = variables.get("MAILTO", user).partition("#")[0].replace(",", " ").split()
    job.keys |= {"overlap": True, "user": user, "command": [variables["SHELL"], "-c", script]}
    if home := variables.get("HOME"):
        job.keys["directory"] = home
    job.keys |= {"environment": environment, "mail_output": "all" if addresses else "never"}
    job.mail_to = tuple(each if "@" in each else f"{each}@localhost" for each in addresses)
    job.differences += _differences(command, input_, variables)
    job.process()  # raises if the config would refuse it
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
    """Splits a crontab's command at its first bare % into the command and its standard input.

    In the input, each further bare % ends a line.
    """
    command, _, rest = re.sub(r"\\%|\\\\", _stand_in, written).partition("%")
    input_ = rest.replace("%", "\n").replace("\0", "%").replace("\1", "\\\\")
    if input_ and not input_.endswith("\n"):
        input_ += "\n"
    return command.replace("\0", "%").replace("\1", "\\").rstrip(), input_


def _stand_in(escaped: re.Match[str]) -> str:
    """The control character that stands for an escaped % or backslash while a command is split."""
    return "\0" if escaped[0].endswith("%") else "\1"


def _name(command: str) -> str:
    """A name for a job, from its command's program or task and the directory that it changes to.

    For example, `cd /srv/shop && php backup.php` gives "shop-backup".
    """
    directory = re.match(r"\s*cd\s+(\S+?)(?:/current)?/?\s*(?:&&|;)", command)
    rest = _NOT_WORDS.sub(" ", command[directory.end() if directory else 0 :])
    words = (Path(word).name for word in re.findall(r"(?<![\w$-])[A-Za-z/.][\w/.:-]*", rest))
    stems = (re.sub(r"\.(sh|php|py|pl|rb|js)$", "", word) for word in words)
    task = next(
        (stem for stem in stems if stem.strip(".") and not _GENERIC_WORDS.fullmatch(stem)), "job"
    )
    return f"{Path(directory[1]).name}-{task}".strip("-") if directory else task


def _differences(command: str, input_: str, variables: dict[str, str]) -> Iterator[str]:
    """Warnings for the user about what in this job's command or variables may not work as meant."""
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
    """The commands with which the user stops cron from running the imported crontab."""
    name = shlex.quote(user or "")
    if user and path.parent == SPOOL:
        return [f"sudo crontab -u {name} -l > {name}.crontab && sudo crontab -u {name} -r"]
    if user:
        return [f"sudo crontab -u {name} -e    # and put a # before each of these jobs"]
    if path.parent.name == "cron.d":  # where cron ignores a name with a dot
        return [f"sudo mv {shlex.quote(str(path))} {shlex.quote(f'{path}.imported')}"]
    return [f"sudoedit {shlex.quote(str(path))}    # and put a # before each of its jobs"]
