"""Which entries the config wants, and which source each belongs to."""

import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from alertd.config import Config
from alertd.config.patterns import Pattern
from alertd.levels import SCALES
from alertd.mailer.journal.failures import FAILED
from alertd.mailer.masking import is_secret
from alertd.systemd import naming, systemctl
from alertd.systemd.journal import Entry

DROPPED = "MESSAGE_ID=a596d6fe7bfa4994828e72309e95d61e"
FIELDS = (
    "MESSAGE MESSAGE_ID PRIORITY SYSLOG_IDENTIFIER UNIT UNIT_RESULT INVOCATION_ID "
    "_PID _UID _SYSTEMD_UNIT _STREAM_ID _TRANSPORT"
).split()

_PRIORITIES = {level: number for number, level in SCALES["syslog"].items()}


class Sorter:
    def __init__(self, config: Config) -> None:
        self._journals = config.journal
        self._modes = {name: config.mail_output(name) for name in config.process}
        self.uids = {name: naming.uid_of(each.user) for name, each in config.process.items()}

    def matches(self) -> Iterator[Sequence[str]]:
        yield ["_PID=1", FAILED]
        yield ["_UID=0", naming.REPORT]
        yield ["_TRANSPORT=driver", DROPPED]
        for name, mode in self._modes.items():
            if mode != "never":
                identifier = f"SYSLOG_IDENTIFIER={naming.identifier(name)}"
                yield [identifier, *(_up_to(naming.WARNING) if mode == "errors" else ())]
        wanted = [_PRIORITIES[each.priority] for each in self._journals.values() if each.priority]
        if wanted:
            yield _up_to(max(wanted))

    def of_unit(self, unit: str) -> list[str]:
        """The sources that a failure of this unit belongs to."""
        name = (naming.instance_of(unit) or ("",))[0]
        if name in self._modes:
            return [f"process.{name}"] if self._modes[name] != "never" else []
        return [
            f"journal.{name}"
            for name, journal in self._journals.items()
            if any(fnmatchcase(unit, g) or fnmatchcase(unit, f"{g}.service") for g in journal.units)
        ]

    def of_lines(self, unit: str, priority: int) -> list[str]:
        # Each mail makes the mailer log, so its log must not make mail.
        if not unit or unit == systemctl.daemon_unit("mailer"):
            return []
        sources = []
        for source in self.of_unit(unit):
            kind, _, name = source.partition(".")
            least = self._journals[name].priority if kind == "journal" else None
            if kind == "process" or (least and priority <= _PRIORITIES[least]):
                sources.append(source)
        return sources

    def of_line(self, entry: Entry) -> list[str]:
        if name := naming.writer(entry, self.uids):
            mode = self._modes[name]
            wanted = mode == "all" or (mode == "errors" and entry.priority <= naming.WARNING)
            return [f"process.{name}"] if wanted else []
        if entry["_PID"] == str(os.getpid()):
            return []
        sources = self.of_lines(entry["_SYSTEMD_UNIT"], entry.priority)
        return [source for source in sources if source.startswith("journal.")]

    def of_drop(self, entry: Entry) -> list[str]:
        unit = re.search(r"from (\S+)$", entry["MESSAGE"])
        return self.of_lines(unit[1], 0) if unit else []


def redactions(config: Config, source: str) -> tuple[Pattern, ...]:
    if not (process := config.process.get(source.removeprefix("process."))):
        return config.redactions(source)
    # A shorter value would mask too much that is no secret.
    secrets = (v for n, v in process.environment.items() if is_secret(n) and len(v) >= 6)
    lines = (line for secret in secrets for line in secret.splitlines() if len(line) >= 6)
    return (*config.redactions(source), *(Pattern(re.escape(line)) for line in lines))


def is_about(entry: Entry, message_id: str, vouched: str) -> bool:
    name, _, value = vouched.partition("=")
    return f"MESSAGE_ID={entry['MESSAGE_ID']}" == message_id and entry[name] == value


def _up_to(priority: int) -> list[str]:
    return [f"PRIORITY={number}" for number in range(priority + 1)]  # any one of them
