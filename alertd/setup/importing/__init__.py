"""Moving in from cron and Supervisor. Their files are only read."""

from dataclasses import dataclass, field


@dataclass
class Job:
    """One `[process.NAME]` to be."""

    name: str  # that it would like
    origin: str  # what it was written as
    keys: dict[str, object]
    mail_to: tuple[str, ...] = ()  # who gets its output
    differences: list[str] = field(default_factory=list)


@dataclass
class Import:
    jobs: list[Job]
    differences: list[str]  # that concern all
    switch_off: list[str]  # commands, or comments on what to do
