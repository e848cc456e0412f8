"""Moving in from cron and Supervisor. Their files are only read."""

from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from alertd.config import schema


@dataclass
class Job:
    """One `[process.NAME]` to be."""

    name: str  # that it would like
    origin: str  # what it was written as
    keys: dict[str, object]
    mail_to: tuple[str, ...] = ()  # who gets its output
    differences: list[str] = field(default_factory=list)

    def process(self) -> schema.Process:
        """Its keys as the config would read them. Raises `ValueError` if it would refuse one."""
        try:
            return schema.Process.model_validate(self.keys, context={"base": Path("/")})
        except ValidationError as errors:
            error = errors.errors()[0]
            problem = error["msg"].removeprefix("Value error, ")
            raise ValueError(f"alertd cannot take its {error['loc'][0]}: {problem}") from None


@dataclass
class Import:
    """What a crontab, or a config of Supervisor's, comes to."""

    jobs: list[Job]
    left_out: list[str]  # each names what is not imported, and says why
    differences: list[str]  # that concern all
    switch_off: list[str]  # commands, or comments on what to do
