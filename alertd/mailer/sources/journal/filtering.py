"""Which entries the config wants, and which source each belongs to."""

import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from glob import has_magic

from alertd.config import Config
from alertd.config.patterns import Pattern
from alertd.levels import SCALES, Level
from alertd.mailer.kinds.masking import is_secret
from alertd.mailer.sources.journal.failures import FAILED
from alertd.model import SourceName
from alertd.systemd import naming, systemctl
from alertd.systemd.journal import Entry

DROPPED = "MESSAGE_ID=a596d6fe7bfa4994828e72309e95d61e"
FIELDS = (
    "MESSAGE MESSAGE_ID PRIORITY SYSLOG_IDENTIFIER UNIT UNIT_RESULT INVOCATION_ID "
    "_PID _UID _SYSTEMD_UNIT _STREAM_ID _TRANSPORT"
).split()

_LEAST_LEVELS = {"all": Level.DEBUG, "errors": Level.WARNING}
_PRIORITIES = {level: number for number, level in SCALES["syslog"].items()}


class EntryFilter:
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
                yield [f"SYSLOG_IDENTIFIER={naming.identifier(name)}"]
        for journal in self._journals.values():
            if journal.priority:
                yield _up_to(_PRIORITIES[journal.priority])
                # What is printed has one priority, whatever level it names.
                units = [
                    f"_SYSTEMD_UNIT={name}" for g in journal.units for name in (g, f"{g}.service")
                ]
                yield ["_TRANSPORT=stdout", *(() if any(map(has_magic, journal.units)) else units)]

    def of_unit(self, unit: str) -> list[SourceName]:
        """The sources that a failure of this unit belongs to."""
        name = (naming.instance_of(unit) or ("",))[0]
        if name in self._modes:
            return [SourceName.of("process", name)] if self._modes[name] != "never" else []
        return [
            SourceName.of("journal", name)
            for name, journal in self._journals.items()
            if any(is_called(unit, glob) for glob in journal.units)
        ]

    def of_lines(self, unit: str) -> list[SourceName]:
        # Each mail makes the mailer log, so its log must not make mail.
        if not unit or unit == systemctl.daemon_unit("mailer"):
            return []
        return [source for source in self.of_unit(unit) if self.least_level(source)]

    def of_line(self, entry: Entry) -> list[SourceName]:
        """Those that want it, if its level turns out high enough."""
        if name := naming.writer(entry, self.uids):
            return [SourceName.of("process", name)] if self._modes[name] != "never" else []
        if entry["_PID"] == str(os.getpid()):
            return []
        return [each for each in self.of_lines(entry["_SYSTEMD_UNIT"]) if each.section == "journal"]

    def of_drop(self, entry: Entry) -> list[SourceName]:
        unit = re.search(r"from (\S+)$", entry["MESSAGE"])
        return self.of_lines(unit[1]) if unit else []

    def least_level(self, source: SourceName) -> Level | None:
        """Of the lines that it wants, if it wants any."""
        if source.section == "process":
            return _LEAST_LEVELS.get(self._modes.get(source.name, "never"))
        return journal.priority if (journal := self._journals.get(source.name)) else None


def redactions(config: Config, source: SourceName) -> tuple[Pattern, ...]:
    if source.section != "process" or not (process := config.process.get(source.name)):
        return config.redactions(source)
    # A shorter value would mask too much that is no secret.
    secrets = (v for n, v in process.environment.items() if is_secret(n) and len(v) >= 6)
    lines = (line for secret in secrets for line in secret.splitlines() if len(line) >= 6)
    return (*config.redactions(source), *(Pattern(re.escape(line)) for line in lines))


def is_called(unit: str, glob: str) -> bool:
    return fnmatchcase(unit, glob) or fnmatchcase(unit, f"{glob}.service")


def is_about(entry: Entry, message_id: str, vouched: str) -> bool:
    name, _, value = vouched.partition("=")
    return f"MESSAGE_ID={entry['MESSAGE_ID']}" == message_id and entry[name] == value


def _up_to(priority: int) -> list[str]:
    return [f"PRIORITY={number}" for number in range(priority + 1)]  # any one of them
