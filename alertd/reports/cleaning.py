"""The records of `alertd clean`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, kw_only=True)
class CleanResult:
    """What `alertd clean` has done to one table."""

    name: str
    error: str | None
    cutoff: datetime | None
    deleted: int
    dropped: Sequence[str]  # partitions
    kept: Mapping[str, int]  # the rows that are not young, by the reason for which they stay
    outcome: str  # all of that, in words


@dataclass(frozen=True, kw_only=True)
class RowGroup:
    """The number of some rows in a dry run, and the range of their times."""

    rows: int
    oldest: datetime | None
    newest: datetime | None


@dataclass(frozen=True, kw_only=True)
class RowsThatStay(RowGroup):
    """The rows that a cleaning would keep for one reason."""

    why: str


@dataclass(frozen=True, kw_only=True)
class DryRunResult:
    """What `alertd clean --dry-run` says would happen to one table."""

    name: str
    error: None = None
    table: str
    time: str  # the column by which rows expire
    cutoff: datetime
    cutoff_without_zone: datetime | None  # for a column whose times may have no zone
    go: RowGroup
    stay: Sequence[RowsThatStay]
    scans_table: bool
    index: str | None  # the statement that would spare that scan
    cascades_to: Sequence[str]  # tables
    fires: Sequence[str]  # triggers and rules
    shrinking: str | None  # the statement that gives room back, if the file does not shrink
    partitions: Sequence[str]  # those that have wholly expired


@dataclass(frozen=True, kw_only=True)
class DryRunFailure:
    """Why `alertd clean --dry-run` could not count one table's rows."""

    name: str
    error: str
