"""The verdicts of `alertd check` and its like."""

from dataclasses import dataclass
from typing import Literal

from alertd.errors import AlertdError


@dataclass(frozen=True)
class Finding:
    """One line of a check's result: its subject, its verdict, what was found, and any fix."""

    subject: str
    verdict: Literal["ok", "warning", "failed"]
    text: str
    fix: str = ""

    @classmethod
    def failure(cls, subject: str, error: AlertdError) -> "Finding":
        return cls(subject, "failed", error.cause, error.fix)
