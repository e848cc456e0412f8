"""Which entries the config wants, and which source each belongs to."""

import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from alertd.config import Config
from alertd.config.patterns import Pattern
from alertd.levels import SCALES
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

_PRIORITIES = {level: number for number, level in SCALES["syslog"].items()}


class EntryFilter:
    def __init__(self, config: Config) -> None:
        self._journals = config.journal
        self._priorities = {
            n: _PRIORITIES[j.priority] for n, j in config.journal.items() if j.priority
        }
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
        if self._priorities:
            yield _up_to(max(self._priorities.values()))

    def of_unit(self, unit: str) -> list[SourceName]:
        """The sources that a failure of this unit belongs to."""
        name = (naming.instance_of(unit) or ("",))[0]
        if name in self._modes:
            return [SourceName.of("process", name)] if self._modes[name] != "never" else []
        return [
            SourceName.of("journal", name)
            for name, journal in self._journals.items()
            if any(fnmatchcase(unit, g) or fnmatchcase(unit, f"{g}.service") for g in journal.units)
        ]

    def of_lines(self, unit: str, priority: int) -> list[SourceName]:
        # Each mail makes the mailer log, so its log must not make mail.
        if not unit or unit == systemctl.daemon_unit("mailer"):
            return []
        return [
            source
            for source in self.of_unit(unit)
            if source.section == "process" or priority <= self._priorities.get(source.name, -1)
        ]

    def of_line(self, entry: Entry) -> list[SourceName]:
        if name := naming.writer(entry, self.uids):
            mode = self._modes[name]
            wanted = mode == "all" or (mode == "errors" and entry.priority <= naming.WARNING)
            return [SourceName.of("process", name)] if wanted else []
        if entry["_PID"] == str(os.getpid()):
            return []
        sources = self.of_lines(entry["_SYSTEMD_UNIT"], entry.priority)
        return [source for source in sources if source.section == "journal"]

    def of_drop(self, entry: Entry) -> list[SourceName]:
        unit = re.search(r"from (\S+)$", entry["MESSAGE"])
        return self.of_lines(unit[1], 0) if unit else []


def redactions(config: Config, source: SourceName) -> tuple[Pattern, ...]:
    if source.section != "process" or not (process := config.process.get(source.name)):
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
