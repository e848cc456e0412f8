"""Guessing from names and types which columns describe a job and how it ended."""

import re

from alertd.databases.tables import Column, Table, split_name
from alertd.tables import column_guessing
from alertd.tables.column_guessing import find

# Each list is in order of preference. Names are compared in lower case, less underscores.
_TASKS = "taskname taskpath jobname jobclass taskidentifier func funcname actorname"
_VAGUE_TASKS = "task job name kind classname hook"  # these name a task only in a table of jobs
_IDS = "taskid jobid uuid jobuuid taskuuid jid"
_QUEUES = "queuename"  # a column called queue is shown anyway
# Columns that a job queue needs for running its jobs.
_BOOKKEEPING = (
    "queue queuename worker workerid lockedby args kwargs attempt attempts attemptcount "
    "maxattempts retries retrycount retrylimit maxretries"
)
_FAILED_AT = "discardedat failedat deadat failedon"
_ENDED_AT = (
    "finalizedat finishedat finishedon finished finishtime datedone doneat stoppedat stopped "
    "endedat endtime enddate completedat completedon completed processedat "
    "updatedat updatedon modifiedat"  # the last change to a failed job is its failure
)


def sounds_like_jobs(name: str) -> bool:
    """Whether a table's name has "job", "task" or "queue" in it."""
    return bool(re.search("job|task|queue", split_name(name)[1].lower()))


def holds_jobs(name: str, table: Table) -> bool:
    """Whether a table's name and columns show that its rows are background jobs.

    It takes two signs, since a to-do list is also called tasks and has a status.
    """
    bookkeeping = find(table, _BOOKKEEPING)
    says_so = (
        sounds_like_jobs(name) or find(table, f"{_TASKS} taskid jobid") or len(bookkeeping) > 1
    )
    has_outcome = column_guessing.has_named_message(table) and ended_at(table)
    has_failures = column_guessing.errors(table) or failed_at(table)
    return bool(says_so and (bookkeeping or has_failures or has_outcome))


def status(table: Table, names: str = "status state jobstatus taskstatus outcome") -> Column | None:
    """The column with a job's status: the first of `names` that the table has, or None."""
    return next(iter(find(table, names, "text", "integer", "other")), None)  # an enum is "other"


def flag(table: Table, names: str) -> Column | None:
    """The table's first boolean column among `names`, or None.

    MySQL's boolean is a tinyint. A wider integer is likelier to be a count.
    """
    columns = find(table, names)
    return next((c for c in columns if re.match("bool|tinyint", c.declared.lower())), None)


def failed_at(table: Table) -> Column | None:
    """The column with the time at which a job failed, or None."""
    return next(iter(_times(table, _FAILED_AT)), None)


def ended_at(table: Table) -> list[Column]:
    """The columns that may have the time at which a job ended, the likeliest first."""
    return _times(table, _ENDED_AT)


def task(table: Table) -> Column | None:
    """The text column that names a job's task, class or function, or None."""
    return next(iter(find(table, f"{_TASKS} {_VAGUE_TASKS}", "text")), None)


def result(table: Table) -> Column | None:
    """The column with what a job returned, which is its error if it failed, or None."""
    named = column_guessing.message(table) if column_guessing.has_named_message(table) else None
    return next(iter(find(table, "result output", "text", "json")), named)


def labels(table: Table, *, is_sure: bool = True) -> list[Column]:
    """The columns that say which job a row is: its task, its queue, and the ids for a retry.

    `is_sure` says that the table is known to hold jobs. Otherwise vague columns are left out, since
    `name` may be a person's.
    """
    tasks = find(table, f"{_TASKS} {_VAGUE_TASKS}" if is_sure else _TASKS, "text")
    # A mail has the key anyway, if that is one column.
    ids = find(table, f"{_IDS} id" if is_sure and len(table.key) != 1 else _IDS)
    return [c for c in (*tasks[:1], *ids, *find(table, _QUEUES)) if not c.primary]


def _times(table: Table, names: str) -> list[Column]:
    """The table's columns among `names` that may hold a time, and not just a date."""
    possible = column_guessing.possible_times(table)
    return [c for c in find(table, names) if c in possible and c.declared.lower() != "date"]
