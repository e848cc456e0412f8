"""What a watch on a table of jobs should say, going by its columns and contents.

A job fails by an update to an old row. So the watch follows the time at which jobs end, and its
`where` names the failures. Naming the successes instead would mail each state that is unknown here.
"""

import re
from dataclasses import dataclass, field

from alertd.config.urls import DatabaseUrl
from alertd.databases.session import Session
from alertd.databases.tables import Column, Table, split_name
from alertd.display import to_text
from alertd.setup import job_columns
from alertd.setup.advice import Advice
from alertd.setup.sql import Sql
from alertd.tables import column_guessing

_SAMPLE = 2000  # rows
# Always in the `where`, since a table need not have a failure yet.
_FAILURES = ("failed", "failure", "error", "errored", "dead", "discarded", "error!", "missed!")
_FAILURE = re.compile(r"fail|error|dead|discard|crash|fatal|missed|expired|timed?.?out|max inst")
# Found in a status that is known to be no failure, such as "succeeded" or "in_progress".
_NO_FAILURE = re.compile(
    r"succe|^ok$|done|complete|finish|execut|process|sent"  # it has ended well
    r"|new|creat|todo|ready|pending|queue|wait|schedul|defer|availab|receiv"  # it has yet to run
    r"|start|run|doing|activ|progress|retr"  # it is running
    r"|cancel|abort|revok|skip"  # it was called off
)
_KEYS_TO_WRITE = {"where": "CONDITION OF A FAILED JOB", "key": "TIME AT WHICH IT ENDED"}


def advise(
    session: Session, url: DatabaseUrl, name: str, table: Table, *, is_wanted: bool
) -> Advice | None:
    """The keys for a watch that mails only the failed jobs of a table which has successes too.

    Returns None if the table holds no jobs. `is_wanted` says that it is to be watched in any case,
    as a log if not as jobs.
    """
    if "archive" in split_name(name)[1].lower() and not is_wanted:
        return None  # its jobs were mailed before they were moved here
    jobs = _JobTable(session, Sql(session, url.backend), table)
    if job_columns.holds_jobs(name, table):
        return jobs.advise(name)
    if column_guessing.errors(table) and jobs.has_failed_status():
        if is_wanted:
            return jobs.advise(name)
        return Advice(
            problem="Unsure whether its rows are jobs, though some have failed."
            f" To watch those, run init again with --table {name}"
        )
    return None


def advise_on_failures(session: Session, url: DatabaseUrl, table: Table, message: Column) -> Advice:
    """The keys that make mails name the job, for a table of nothing but errors.

    There are none if the errors do not seem to be those of jobs.
    """
    advice = Advice()
    labels = job_columns.labels(table, is_sure=False)
    has_queue = column_guessing.find(table, "queue queuename")
    if has_queue or any(column.name.lower() != "uuid" for column in labels):
        _show_columns(advice, [column for column in labels if column != message])
    payload = column_guessing.find(table, "payload", "text", "json")
    is_trace = message.type == "text" and message in column_guessing.traces(table)
    if has_queue and payload and is_trace:
        advice.keys["message"] = (
            Sql(session, url.backend).with_display_name(message, payload[0]),
            "The job's name is taken from its payload, of which no more is shown.",
        )
    return advice


def _show_columns(advice: Advice, labels: list[Column]) -> None:
    """Adds the key `columns` to the advice, so that mails show these columns, if there are any."""
    if labels:
        advice.keys["columns"] = ([c.name for c in labels], "Mails say which job it was.")


@dataclass
class _JobTable:
    """Examines one table of jobs, and collects the advice for a watch on its failures."""

    session: Session
    sql: Sql
    table: Table
    advice: Advice = field(default_factory=Advice)

    def advise(self, name: str) -> Advice | None:
        """The advice for a watch on this table's failed jobs, or None if it records no outcomes.

        `name` is the table's name as the config would write it.
        """
        keys = self.advice.keys
        if failed_at := job_columns.failed_at(self.table):
            failed = f"{self.sql.name(failed_at)} IS NOT NULL"
            keys["key"] = (failed_at.name, "A job that fails is an old row, on which this is set.")
        elif failed := self._failed_sql():
            ended_at = self._ended_at(failed)
            if not ended_at and (by_events := self._by_events(name, failed)):
                return by_events
            keys["where"] = (failed, "Only jobs that have failed are mailed.")
            if ended_at:
                self._follow(ended_at, is_seen=self._has(failed))
            else:
                self._warn("Unsure when a job ends. If a column has that time, set it as key.")
        elif job_columns.status(self.table) or job_columns.result(self.table):
            return Advice(
                problem="Unsure how to tell the jobs that failed.", to_write=_KEYS_TO_WRITE
            )
        else:
            return None  # queues, or jobs that have yet to run
        self._choose_message(failed)
        _show_columns(self.advice, job_columns.labels(self.table))
        task = job_columns.task(self.table)
        if task and self._has(f"{self.sql.name(task)} IS NULL"):
            self._warn(f"Some jobs have no {task.name} to show. Celery needs result_extended.")
        return self.advice

    def has_failed_status(self) -> bool:
        """Whether the table has a status column in which some sampled value means a failure."""
        status = job_columns.status(self.table)
        return bool(status and any(map(_is_failure, self._values(status))))

    def _failed_sql(self) -> str:
        """SQL for the jobs that have failed, or "" if no column tells that."""
        status = job_columns.status(self.table)
        if status and (by_status := self._failed_by_status(status)):
            return by_status
        if success := job_columns.flag(self.table, "success succeeded successful issuccess ok"):
            return f"NOT {self.sql.name(success)}"
        if failed := job_columns.flag(self.table, "failed isfailed hasfailed"):
            return self.sql.name(failed)
        if not (errors := column_guessing.errors(self.table)):
            return ""
        if status:
            self._warn(f"Unsure what {status.name} means. If it tells failures, use it in where.")
        # NULL meets neither, and many libraries store an empty value in its place.
        return f"{self.sql.text(errors[0])} NOT IN ('', '[]', '{{}}', 'null')"

    def _failed_by_status(self, status: Column) -> str:
        """SQL for the jobs whose status means a failure, or "" if no status is understood.

        Adds a warning if some statuses are unknown, or if no job has failed yet.
        """
        seen = self._values(status)
        failures = sorted(filter(_is_failure, seen))
        unknown = sorted(each for each in seen - {*failures} if not _NO_FAILURE.search(each))
        if status.type == "integer" or (seen and len(unknown) == len(seen)):
            return ""
        listed = ", ".join(map(self.sql.literal, dict.fromkeys([*failures, *_FAILURES])))
        failed = f"lower({self.sql.text(status)}) IN ({listed})"
        if unknown:
            some = ", ".join(unknown[:5])
            self._warn(
                f"Unsure of the {status.name} {some}. If that is a failure, add it to where."
            )
        elif not self._has(failed):
            self._warn(f"No job has failed yet. Check that where has the {status.name} for that.")
        return failed

    def _ended_at(self, failed: str) -> Column | None:
        """The column with the time at which a job ended, provided that failed jobs have it too.

        Some libraries set such a time only on success, and then it is of no use. `failed` is SQL
        for the failed jobs.
        """
        for time in job_columns.ended_at(self.table):
            is_set = f"{failed} AND {self.sql.name(time)} IS NOT NULL"
            if not self._has(f"{failed} AND {self.sql.name(time)} IS NULL"):
                return time
            if self._has(is_set):
                self._warn(f"Failed jobs without a {time.name} are not mailed.")
                return time
        return None

    def _follow(self, time: Column, *, is_seen: bool) -> None:
        """Sets `key` or `time` in the advice, so that the watch follows the time at which jobs end.

        `is_seen` says that some failed job has this time. Until then the time is not made the key,
        since a failure without it would be no event.
        """
        keys = self.advice.keys
        why = "A job is an old row by the time that this is set."
        own_id = self.table.column("id")
        if own_id and own_id.type != "integer" and own_id.name in self.table.key[:-1]:
            # A mail leaves out the start of a composite key, unless the watch names it. Since that
            # does not rise, the time is followed all the same.
            keys["key"] = (own_id.name, "Mails give this id.")
            keys["time"] = (time.name, why)
        else:
            keys["key" if is_seen else "time"] = (time.name, why)

    def _by_events(self, name: str, failed: str) -> Advice | None:
        """The advice to watch the table of these jobs' events instead, or None if there is none.

        Beside x_jobs there may be x_events, where each change of status is a new row.
        """
        task, stem = job_columns.task(self.table), re.fullmatch(r"(.*)(job|task)s?", name)
        if not (task and stem and len(self.table.key) == 1):
            return None
        names = {f"{stem[1]}events", f"{stem[1]}{stem[2]}_events"}
        for other in sorted(names.intersection(self.session.tables())):
            events = _JobTable(self.session, self.sql, self.session.describe(other))
            job_id = events.table.column(f"{stem[2]}_id")
            type_ = job_columns.status(events.table, "type status state event")
            where = events._failed_by_status(type_) if type_ else ""
            if not (job_id and where) or (self._has(failed) and not events._has(where)):
                continue
            jobs, key = self.table.name, self.session.quote(self.table.key[0])
            its_task = (
                f"(SELECT job.{self.sql.name(task)} FROM {jobs} job"
                f" WHERE job.{key} = {events.table.name}.{self.sql.name(job_id)})"
            )
            events.advice.table = other
            events.advice.keys["where"] = (where, f"Each failure in {name} is a new row here.")
            events._name_task(its_task)
            _show_columns(events.advice, [job_id])
            return events.advice
        return None

    def _choose_message(self, failed: str) -> None:
        """Sets `message` in the advice to the column with a job's error, unless a watch finds it.

        If no readable error is stored, the message names the task instead.
        """
        errors, result = column_guessing.errors(self.table), job_columns.result(self.table)
        message = errors[0] if errors else result
        only_trace = re.fullmatch(r"traceback|\w+trace", errors[0].name.lower()) if errors else None
        if only_trace and result and result not in errors:  # the trace is then shown beside it
            message = result
        # Beside kwargs that are not JSON, a result is a pickle until it is seen to be words.
        may_be_pickle = not errors and column_guessing.find(self.table, "kwargs", "text", "binary")
        if message and may_be_pickle and not self._has(f"{failed} AND {self._has_words(message)}"):
            message = None
        if message is None:
            task = job_columns.task(self.table)
            self._name_task(self.sql.name(task) if task else "NULL")
        elif message != column_guessing.message(self.table):
            self.advice.keys["message"] = (message.name, "A job that fails has its error here.")

    def _name_task(self, task: str) -> None:
        """Sets `message` in the advice to SQL for "TASK failed", given SQL for the task's name."""
        self.advice.keys["message"] = (
            self.sql.concat(f"coalesce({task}, 'A job')", "' failed'"),
            "No error is stored, or only as a pickle, so mails name the task.",
        )

    def _has_words(self, column: Column) -> str:
        """SQL for the rows in which the column has a space, as words do and base64 does not."""
        return f"{self.sql.text(column)} LIKE '% %'"

    def _values(self, column: Column) -> set[str]:
        """The different values of a column in the table's first rows, as text in lower case."""
        text = self.session.as_text(self.sql.name(column), "other", 60)
        rows = self.session.rows(f"SELECT {text} FROM {self.table.name} LIMIT {_SAMPLE}")
        return {to_text(value).lower() for (value,) in rows} - {""}

    def _has(self, condition: str) -> bool:
        """Whether any of the table's first 2,000 rows meets the SQL condition.

        The limit is there so that a large table is not read to its end.
        """
        columns = ", ".join(self.session.quote(c.name) for c in self.table.columns if c.readable)
        some = f"(SELECT {columns} FROM {self.table.name} LIMIT {_SAMPLE}) some_rows"
        return bool(self.session.rows(f"SELECT 1 FROM {some} WHERE {condition} LIMIT 1"))

    def _warn(self, warning: str) -> None:
        self.advice.warnings.append(warning)


def _is_failure(status: str) -> bool:
    """Whether a job's status, in lower case, means that it has failed and is not being retried."""
    return bool(_FAILURE.search(status)) and not re.search("retr|^no|succe|complete", status)
