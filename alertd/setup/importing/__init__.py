"""`alertd import`: turning cron's and Supervisor's jobs into processes.

Their files are only read.
"""

from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from alertd.config import schema


@dataclass
class Job:
    """A job of cron's or a program of Supervisor's, as the keys of a future `[process.NAME]`."""

    name: str  # for its section; it is changed if that is taken
    origin: str  # the crontab's line, or Supervisor's section and file
    keys: dict[str, object]
    mail_to: tuple[str, ...] = ()  # who gets its output
    differences: list[str] = field(default_factory=list)  # how it will behave otherwise than before

    def process(self) -> schema.Process:
        """The `[process.NAME]` that the job's keys make.

        Raises `ValueError` if the config would refuse one of them.
        """
        try:
            return schema.Process.model_validate(self.keys, context={"base": Path("/")})
        except ValidationError as errors:
            error = errors.errors()[0]
            problem = error["msg"].removeprefix("Value error, ")
            raise ValueError(f"alertd cannot take its {error['loc'][0]}: {problem}") from None


@dataclass
class Import:
    """The jobs found in a crontab or a config of Supervisor's, with notes for the user."""

    jobs: list[Job]
    left_out: list[str]  # each names what is not imported, and says why
    differences: list[str]  # changes of behaviour that concern all jobs
    switch_off: list[str]  # the commands that stop cron or Supervisor from running the jobs
