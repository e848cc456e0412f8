"""A crontab, read as Debian's cron does."""

import re
import shlex
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from alertd.config import schedules
from alertd.errors import AlertdError
from alertd.setup.importing import Import, Job
from alertd.systemd.naming import uid_of

SPOOL = Path("/var/spool/cron/crontabs")

_DEFAULTS = {"SHELL": "/bin/sh", "PATH": "/usr/bin:/bin"}
_VARIABLE = re.compile(r"""(["']?)([A-Za-z_]\w*)\1\s*=\s*(?:"([^"]*)"|'([^']*)'|(.*))""")
_ENTRY = re.compile(
    r"-?(?P<schedule>@\S+|(?:\S+\s+){4}\S+)\s+(?P<rest>(?:(?P<word>\w[\w.@-]*)\s+)?(?P<command>.+))"
)
_OF_CRON_ITSELF = ("MAILTO", "MAILFROM", "CONTENT_TYPE", "CONTENT_TRANSFER_ENCODING", "CRON_TZ")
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


def read(text: str, path: Path, user: str | None, has_secret: Callable[[str], bool]) -> Import:
    """Without a `user`, each line names its own."""
    jobs = list(_jobs(text, path, user, has_secret))
    if len(jobs) == 1 and not user and path.name != "crontab":
        jobs[0].name = path.name
    is_dormant = path.parent.name == "cron.d" and not re.fullmatch(r"[\w-]+", path.name, re.ASCII)
    woken = ["cron ignores a file of this name, so these jobs do not run now."] * is_dormant
    return Import(jobs, [*woken, *_DIFFERENCES], _switch_off(path, user))


def _jobs(
    text: str, path: Path, user: str | None, has_secret: Callable[[str], bool]
) -> Iterator[Job]:
    variables = dict(_DEFAULTS)
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line.startswith("#"):
            continue
        try:
            if "\ufffd" in line:
                raise ValueError("it is not UTF-8; save the file as UTF-8")
            if variable := _VARIABLE.fullmatch(line):
                value = variable[3] or variable[4] or variable[5] or ""
                variables[variable[2]] = value.rstrip()  # even within quotes
            else:
                yield _job(line, user, variables, has_secret)
        except ValueError as error:
            raise AlertdError(f"{path}, line {number}: {error}") from None


def _fields(line: str, user: str | None) -> tuple[str, str, str]:
    """Its schedule, user and command."""
    if not (entry := _ENTRY.fullmatch(line)):
        raise ValueError("it takes a schedule and a command")
    schedules.parse(schedule := " ".join(entry["schedule"].split()))
    word = entry["word"] or ""
    is_user, is_program = uid_of(word) is not None, word == "cd" or shutil.which(word)
    if user and is_user and not is_program:
        raise ValueError(f"it names the user {word}; for such a crontab, leave out --user")
    if not user and (not word or (is_program and not is_user)):
        raise ValueError("it names no user; for such a crontab, give --user NAME")
    return (schedule, user, entry["rest"]) if user else (schedule, word, entry["command"])


def _job(
    line: str, user: str | None, variables: dict[str, str], has_secret: Callable[[str], bool]
) -> Job:
    schedule, user, written = _fields(line, user)
    command, input_ = _split(written)
    script = f"printf %s {shlex.quote(input_)} | ({command}\n)" if input_ else command
    environment = {n: v for n, v in variables.items() if n not in (*_OF_CRON_ITSELF, "LOGNAME")}
    if has_secret(script):  # any user can read a unit's command, but not its environment
        environment["SECRET_COMMAND"], script = script, 'eval "$SECRET_COMMAND"'
    addresses = variables.get("MAILTO", user).partition("#")[0].replace(",", " ").split()
    keys: dict[str, object] = {"schedule": schedule, "overlap": True, "user": user}
    keys["command"] = [variables["SHELL"], "-c", script]
    keys |= {"directory": home} if (home := variables.get("HOME")) else {}
    keys |= {"environment": environment, "mail_output": "all" if addresses else "never"}
    mail_to = tuple(each if "@" in each else f"{each}@localhost" for each in addresses)
    return Job(
        _name(command), line, keys, mail_to, list(_differences(schedule, command, variables))
    )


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


def _differences(schedule: str, command: str, variables: dict[str, str]) -> Iterator[str]:
    if "/run/systemd/system" in command:
        yield "It is meant to do nothing under systemd, and may then count as failed. Remove it."
    elif re.match(r"(\[|test |command -v )[^;|]*&&", command):
        yield "When its first test is false, it counts as failed."
    if re.search(r"/dev/std(out|err)", command):
        yield "/dev/stdout and /dev/stderr cannot be opened. Write >&1 and >&2."
    if re.search(r"\bsu\s", command):
        yield "What su starts is out of reach of a stop and of `timeout`. Set `user` instead."
    for name in variables.keys() & set(_OF_CRON_ITSELF[1:]):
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
