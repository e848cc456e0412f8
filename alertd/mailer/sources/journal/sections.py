"""Which sections of the config hear of a unit, and what they want of it."""

import re
from collections.abc import Sequence

from alertd.config import Config
from alertd.config.patterns import Pattern
from alertd.levels import Level
from alertd.mailer.kinds.masking import is_secret
from alertd.mailer.kinds.origin import Form, Host, Origin
from alertd.model import SourceName
from alertd.systemd import naming
from alertd.systemd.naming import is_called

_LEAST_LEVELS = {"all": Level.DEBUG, "errors": Level.WARNING, "stderr": Level.WARNING}
_SHORTEST_SECRET = 6  # characters. A shorter value would mask too much that is no secret


class Sections:
    """The config's `[journal.NAME]` and `[process.NAME]`."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.names = [name for name in config.sources if name.section in ("journal", "process")]
        self.host = Host()
        self.uids = {name: naming.uid_of(each.user) for name, each in config.process.items()}

    def is_job(self, source: SourceName) -> bool:
        return source.section == "process" and bool(self.config.process[source.name].schedule)

    def is_worker(self, source: SourceName) -> bool:
        return source.section == "process" and not self.is_job(source)

    def is_mailed(self, source: SourceName) -> bool:
        return source.section != "process" or self.config.mail_output(source.name) != "never"

    def of_unit(self, unit: str) -> tuple[SourceName, ...]:
        """The sections that hear of a unit: its process, or the journals, the narrowest first."""
        if (name := naming.process_of(unit)) in self.config.process:
            return (SourceName.of("process", name),)
        lengths = {
            SourceName.of("journal", name): max(map(len, globs))
            for name, journal in self.config.journal.items()
            if (globs := [glob for glob in journal.units if is_called(unit, glob)])
        }
        return tuple(sorted(lengths, key=lambda source: -lengths[source]))

    def stderr_level(self, source: SourceName) -> Level | None:
        """The level of a process's lines on stderr that name none, if they have one.

        As under cron, a scheduled run complains by writing there. Workers also log there.
        """
        is_logging = self.is_worker(source) and self.config.mail_output(source.name) == "errors"
        return None if is_logging else Level.ERROR

    def least_level(self, source: SourceName) -> Level | None:
        """The least level of the lines that a section wants, or None if it wants no lines."""
        if source.section == "process":
            return _LEAST_LEVELS.get(self.config.mail_output(source.name))
        return self.config.journal[source.name].least_level

    def origin(self, sources: Sequence[SourceName], form: Form) -> Origin:
        """The origin of events that some sections hear of. They are counted under the first."""
        source = sources[0]
        place = f"process {source.name}" if source.section == "process" else "the journal"
        return Origin(source, place, self.redactions(*sources), form=form, host=self.host)

    def redactions(self, *sources: SourceName) -> tuple[Pattern, ...]:
        """What some sections mask, with the secrets in the environment of their processes."""
        processes = [self.config.process[s.name] for s in sources if s.section == "process"]
        instances = (instance for process in processes for instance in process.instances())
        variables = {pair for instance in instances for pair in instance.environment.items()}
        secrets = (value for name, value in sorted(variables) if is_secret(name))
        lines = (line for secret in secrets for line in secret.splitlines())
        return (
            *dict.fromkeys(each for source in sources for each in self.config.redactions(source)),
            *(Pattern(re.escape(line)) for line in lines if len(line) >= _SHORTEST_SECRET),
        )
