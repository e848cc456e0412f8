"""The failures that alertd expects. Anything else is a bug, and ends the process."""

from collections.abc import Sequence


class AlertdError(Exception):
    """A failure that is explained to the user: its cause and, where known, its fix."""

    exit_code = 1

    def __init__(self, cause: str, fix: str = "") -> None:
        self.cause = cause.rstrip(". ")
        self.fix = fix
        super().__init__(f"{self.cause}. {fix}" if fix else self.cause)


class UsageError(AlertdError):
    """The error of a command that is used wrongly, as when it names something that is not there."""

    exit_code = 2


class Refusal(AlertdError):
    """The error with which alertd refuses to start, where starting it again would not help."""

    exit_code = 78  # EX_CONFIG, on which systemd does not restart the unit


class ConfigError(Refusal):
    """A config that is refused, with everything that is wrong with it in `problems`."""

    def __init__(self, problems: Sequence[str]) -> None:
        super().__init__("\n".join(problems))
        self.problems = tuple(problems)


class Outage(AlertdError):
    """Something outside alertd does not work. A daemon retries, and logs when that changes."""

    longest_wait = 60.0  # seconds between retries, at most
