"""Running a command the way a unit would: as its user, in its sandbox, with its drop-ins."""

import re
import subprocess
from collections.abc import Iterator, Sequence

from alertd.systemd import systemctl

# Settings for the life of the daemon rather than its surroundings. A second unit with the same
# RuntimeDirectory would remove it when it ends.
_NOT_INHERITED = re.compile(
    r"Exec(Start|Stop|Reload|Condition)|Type|Restart|Watchdog|Timeout|Notify|Runtime|Standard"
    r"|Syslog|StartLimit|SuccessExit|RemainAfter"
)


def settings(unit_text: str, instance: str) -> Iterator[str]:
    """Yields the `Name=value` lines of a unit's [Service] that make up its user and its sandbox.

    `unit_text` is what `systemctl cat` prints. `instance` is put in for `%i`.
    """
    lines = (line.strip() for line in unit_text.splitlines())
    text = "\n".join(line for line in lines if not line.startswith(("#", ";")))
    section = ""
    for line in text.replace("\\\n", " ").splitlines():
        name, equals, value = (part.strip() for part in line.partition("="))
        if line.startswith("["):
            section = line
        elif section == "[Service]" and equals and not _NOT_INHERITED.match(name):
            value = re.sub("%([iI%])", lambda m: "%" if m[1] == "%" else instance, value)
            yield f"{name}={value}"


def run_like(unit: str, command: Sequence[str]) -> subprocess.CompletedProcess[str]:
    """Runs a command as a unit's user and in its sandbox, and waits for it to end.

    Its output is captured, so that it never gets hold of root's terminal.
    """
    unit_text = systemctl.run("cat", unit)
    instance = unit.partition("@")[2].removesuffix(".service")
    properties = [f"--property={setting}" for setting in settings(unit_text, instance)]
    # A failed check is a verdict, not a failed unit to be mailed about.
    options = ["--quiet", "--wait", "--pipe", "--collect", "--property=SuccessExitStatus=1 78"]
    return subprocess.run(
        ["systemd-run", *options, *properties, "--", *command],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
