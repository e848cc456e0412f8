"""Which entries the config wants, and which source each belongs to."""

import os
import re
from collections.abc import Iterator, Sequence
from glob import has_magic

from alertd.config import Config
from alertd.config.patterns import Pattern
from alertd.levels import PRIORITIES, Level
from alertd.mailer.kinds.masking import is_secret
from alertd.model import SourceName
from alertd.systemd import naming, runs, systemctl
from alertd.systemd.journal import Entry
from alertd.systemd.naming import is_called

FIELDS = [*runs.FIELDS, *"PRIORITY SYSLOG_IDENTIFIER _SYSTEMD_UNIT _STREAM_ID _TRANSPORT".split()]

_DROPPED = "a596d6fe7bfa4994828e72309e95d61e"
_LEAST_LEVELS = {"all": Level.DEBUG, "errors": Level.WARNING, "stderr": Level.WARNING}


class EntryFilter:
    def __init__(self, config: Config) -> None:
        self._journals = config.journal
        self._modes = {name: config.mail_output(name) for name in config.process}
        self._jobs = {name for name, each in config.process.items() if each.schedule}
        self.uids = {name: naming.uid_of(each.user) for name, each in config.process.items()}

    def matches(self) -> Iterator[Sequence[str]]:
        yield from runs.matches(runs.FAILED, naming.REPORT)
        yield from runs.matches(runs.SUCCEEDED, runs.EXITED) if self._jobs else ()
        yield ["_TRANSPORT=driver", f"MESSAGE_ID={_DROPPED}"]
        for name, mode in self._modes.items():
            if mode != "never" and not self.is_job(name):  # whose output is read when a run ends
                yield [f"SYSLOG_IDENTIFIER={naming.identifier(name)}"]
        for journal in self._journals.values():
            if journal.least_level:
                yield _up_to(PRIORITIES[Level.DEBUG if journal.loud else journal.least_level])
                # What is printed has one priority, whatever level it names.
                units = [
                    f"_SYSTEMD_UNIT={name}" for g in journal.units for name in (g, f"{g}.service")
                ]
                yield ["_TRANSPORT=stdout", *(() if any(map(has_magic, journal.units)) else units)]

    def is_job(self, process: str) -> bool:
        return process in self._jobs

    def of_ending(self, entry: Entry) -> list[SourceName]:
        news = runs.news_of(entry)
        sources = self.of_unit(entry["UNIT"]) if news else []
        if news in (runs.SUCCEEDED, runs.EXITED):
            return [
                each for each in sources if each.section == "process" and self.is_job(each.name)
            ]
        return sources if news in (runs.FAILED, naming.REPORT) else []

    def of_unit(self, unit: str) -> list[SourceName]:
        """The sources that a failure of this unit belongs to."""
        name = naming.process_of(unit)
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
            is_wanted = self._modes[name] != "never" and not self.is_job(name)
            return [SourceName.of("process", name)] if is_wanted else []
        if entry["_PID"] in ("1", str(os.getpid())) or entry["MESSAGE_ID"] == naming.REPORT:
            return []
        return [each for each in self.of_lines(entry["_SYSTEMD_UNIT"]) if each.section == "journal"]

    def of_drop(self, entry: Entry) -> list[SourceName]:
        is_drop = entry["MESSAGE_ID"] == _DROPPED and entry["_TRANSPORT"] == "driver"
        unit = re.search(r"from (\S+)$", entry["MESSAGE"]) if is_drop else None
        return self.of_lines(unit[1]) if unit else []

    def stderr_level(self, source: SourceName) -> Level | None:
        """The level of a process's lines on stderr that name none, if they have one.

        As under cron, a scheduled run complains by writing there. Workers also log there.
        """
        is_complaint = self.is_job(source.name) or self._modes.get(source.name) != "errors"
        return Level.ERROR if is_complaint else None

    def least_level(self, source: SourceName) -> Level | None:
        """Of the lines that it wants, if it wants any."""
        if source.section == "process":
            return _LEAST_LEVELS.get(self._modes.get(source.name, "never"))
        return journal.least_level if (journal := self._journals.get(source.name)) else None


def redactions(config: Config, source: SourceName) -> tuple[Pattern, ...]:
    if source.section != "process" or not (process := config.process.get(source.name)):
        return config.redactions(source)
    # A shorter value would mask too much that is no secret.
    variables = {pair for each in process.instances() for pair in each.environment.items()}
    secrets = (v for n, v in sorted(variables) if is_secret(n) and len(v) >= 6)
    lines = (line for secret in secrets for line in secret.splitlines() if len(line) >= 6)
    return (*config.redactions(source), *(Pattern(re.escape(line)) for line in lines))


def _up_to(priority: int) -> list[str]:
    return [f"PRIORITY={number}" for number in range(priority + 1)]  # any one of them
