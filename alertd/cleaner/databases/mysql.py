"""Deleting from MySQL and MariaDB."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase

from alertd.cleaner.databases import mysql_replicas
from alertd.cleaner.databases.deleter import (
    Dependents,
    KeyedDeleter,
    Reference,
    SaveRows,
    json_line,
)
from alertd.cleaner.databases.foreign_keys import reach
from alertd.cleaner.databases.walks import KeyWalk, Walk, WholeTable
from alertd.config import schema
from alertd.databases.errors import BadValue, DatabaseError, Held, Locked, TooSlow, Unsafe
from alertd.databases.mysql.catalog import about
from alertd.databases.mysql.session import MysqlSession
from alertd.databases.session import STATEMENT_TIMEOUT
from alertd.databases.tables import Table, Term, split_name
from alertd.databases.times import Range

_FEW_ROWS = 20_000  # expired rows; with more, the table's own order is much the faster
_SCAN_SHARE = 0.2  # of the table; with more expired than that, its own order is faster too
_SUBQUERY = re.compile(r"(?i)\bselect\b")
_MOST_LISTED = 900  # keys in a statement; with more, MariaDB joins a table of them instead
_GRANT_NAME = r"\*|`(?:[^`]|``)+`"
# A line of SHOW GRANTS, such as: GRANT SELECT, DELETE ON `shop`.* TO `alertd`@`localhost`
_GRANT = re.compile(
    rf"GRANT (?P<rights>.*?) ON (?P<database>{_GRANT_NAME})\.(?P<table>{_GRANT_NAME}) TO "
)


class MysqlDeleter(KeyedDeleter):
    """The `Deleter` for MySQL and MariaDB."""

    session: MysqlSession

    def identity(self) -> object:
        """A constant, so that all MySQL servers are taken for the same one.

        A replica cannot be told from an unrelated server, so tables of one name count as one table.
        """
        return "mysql"

    def require_safe(self, table: Table, clean: schema.Clean) -> None:
        if table.is_view:
            raise Unsafe(
                f"{table.name} is not a plain table", "Name the table that holds the rows."
            )
        if clean.drop_partitions:
            raise Unsafe("drop_partitions is for PostgreSQL", "Remove it.")
        if self.session.is_read_only():
            raise DatabaseError("this server is read-only", "Name the primary as `database`.")
        if not self._has_right(table.name, "DELETE"):
            raise DatabaseError(
                f"this login may not delete from {table.name}",
                f"Run: GRANT SELECT, DELETE ON {table.name} TO {self.session.account};",
            )
        if not clean.cascade:
            self._require_visible_dependents(table)
        if self.is_slow_on_replicas(table) and not clean.max_replica_lag:
            raise Unsafe(
                f"{table.name} has no key, so a replica would scan it for each deleted row",
                "Give it a primary key, or set max_replica_lag to go at the replicas' pace.",
            )
        if (
            clean.archive
            and not table.key
            and not (self.session.is_mariadb and _can_roll_back(table))
        ):
            raise Unsafe(
                f"{table.name} has no key by which to delete just the archived rows",
                "Give it a primary key, or do without the archive.",
            )

    def _require_visible_dependents(self, table: Table) -> None:
        """Raises `Unsafe` if the login cannot see all foreign keys to the table, and its triggers.

        information_schema leaves out, without a word, what a login has no rights on.
        """
        hidden = {}
        # A foreign key can also rest on an index that statements do not use.
        indexes = f"information_schema.statistics WHERE {about(self.session, table.name)}"
        has_index = self.session.rows(f"SELECT 1 FROM {indexes} AND index_type = 'BTREE'")
        can_be_referred_to = table.engine == "InnoDB" and has_index
        if can_be_referred_to and not self._has_right("*.*", "DELETE|REFERENCES"):
            hidden["foreign keys from other tables and databases"] = "REFERENCES ON *.*"
        if not (self.session.is_mariadb or self._has_right(table.name, "TRIGGER")):
            hidden["triggers"] = f"TRIGGER ON {table.name}"
        if hidden:
            grants = " ".join(
                f"GRANT {each} TO {self.session.account};" for each in hidden.values()
            )
            raise Unsafe(
                f"this login cannot see {' or '.join(hidden)}, through which a delete from "
                f"{table.name} could change other tables",
                f"If that may happen, set cascade = true. Else run: {grants}",
            )

    def replica_lag(self) -> float:
        return mysql_replicas.lag(self.session)

    def is_slow_on_replicas(self, table: Table) -> bool:
        return not table.key and mysql_replicas.may_replicate_rows(self.session)

    def await_replicas(self, timeout: float) -> bool:
        return mysql_replicas.catch_up(self.session, timeout)

    def shrink_statement(self, table: Table) -> str:
        return f"OPTIMIZE TABLE {table.name};"

    def dependents(self, table: Table) -> Dependents:
        quote = self.session.quote
        # The join conditions of each foreign key, by its child, parent, action and name.
        keys: dict[tuple[str, str, str, str], list[str]] = {}
        full_names = {}
        default, own = self.session.one("SELECT database()"), split_name(table.name)

        def spelt(database: str, name: str) -> str:
            """A table's name for messages: bare if that is unambiguous, else with its database."""
            is_plain = database == default and name.isidentifier() and (database, name) != own
            return name if is_plain else f"{quote(database)}.{quote(name)}"

        for name, *names, action, here, there in self.session.rows("""
            SELECT constraint_name, part.table_schema, part.table_name, referenced_table_schema,
                part.referenced_table_name, delete_rule, column_name, referenced_column_name
            FROM information_schema.key_column_usage part
            JOIN information_schema.referential_constraints
                USING (constraint_schema, constraint_name)
            WHERE part.referenced_table_name IS NOT NULL
        """):
            child, parent = spelt(*names[:2]), spelt(*names[2:])
            full_names[child] = f"{quote(names[0])}.{quote(names[1])}"
            join = f"alertd_other.{quote(here)} = {table.name}.{quote(there)}"
            keys.setdefault((child, parent, action, name), []).append(join)
        references = [
            Reference.of(
                child,
                on_delete=action,
                is_self_reference=child == table.name,
                rows=f"SELECT 1 FROM {full_names[child]} alertd_other WHERE {' AND '.join(joins)}"
                if self._has_right(full_names[child], "SELECT")
                else None,
            )
            for (child, parent, action, _), joins in keys.items()
            if parent == table.name
        ]
        triggers = self.session.rows(
            "SELECT trigger_name FROM information_schema.triggers"
            " WHERE event_manipulation = 'DELETE'"
            f" AND {about(self.session, table.name, 'event_object_schema', 'event_object_table')}"
        )
        reached, circular = reach(table.name, [key[:3] for key in keys])
        return Dependents(
            references, reached, triggers=[name for (name,) in triggers], circular=circular
        )

    def shares_rows(self, table: Table, watched: str) -> bool:
        """Whether `watched` is this table, or any view at all.

        It takes a right of its own to see which tables a view reads, so any view might read this
        one.
        """
        views = f"information_schema.views WHERE {about(self.session, watched)}"
        return watched == table.name or bool(self.session.rows(f"SELECT 1 FROM {views}"))

    def source_column(self, table: Table, watched: str, column: str) -> tuple[str, str] | None:
        return (column, "") if watched == table.name else None

    def present_rows(self, table: Table) -> str:
        serial = [self.session.quote(column.name) for column in table.columns if column.serial]
        if not serial:
            return "1 = 1"
        last = self.session.one(f"SELECT max({serial[0]}) FROM {table.name}")
        return f"{serial[0]} <= {self.session.value(last)}"

    def walk(self, table: Table, time: Term, ranges: Sequence[Range]) -> Walk:
        if not table.key:
            return WholeTable()
        stretches = [each.of(time.sql) for each in ranges]
        if stretches and self._has_few_expired(table, " OR ".join(stretches)):
            columns = list(dict.fromkeys([time.sql, *self.key(table)]))
            return KeyWalk(table.name, columns, stretches)
        return KeyWalk(table.name, self.key(table))

    def key(self, table: Table) -> list[str]:
        return [self.session.quote(column) for column in table.key]

    def among(self, table: Table, ids: Sequence[str]) -> str:
        return f"({', '.join(self.key(table))}) IN ({', '.join(ids)})"

    @contextmanager
    def writing(self, table: Table, timeout: float) -> Iterator[None]:
        can_retry = _can_roll_back(table)
        with self.session.transaction("READ WRITE", timeout if can_retry else STATEMENT_TIMEOUT):
            self.session.rows(f"DELETE FROM {table.name} WHERE 1 = 0")  # takes the table's lock
            try:
                yield
            except (Locked, Held, BadValue, TooSlow) as error:
                if not can_retry:  # rows may be gone, so their archive has to stay
                    raise DatabaseError(error.cause, error.fix) from None
                if isinstance(error, Locked) and table.key:
                    raise Held(error.cause) from None
                raise error from None

    def delete(self, table: Table, condition: str, save: SaveRows | None) -> int:
        if save is None and table.key and _SUBQUERY.search(condition):
            return self._delete_by_key(table, self._lock(table, condition))
        if save is None:
            return self.session.change(f"DELETE FROM {table.name} WHERE {condition}")
        names = [column.name for column in table.columns]
        # As text, a decimal keeps all its digits.
        values = ", ".join(
            f"concat({self.session.quote(c.name)})"
            if c.declared == "decimal"
            else self.session.quote(c.name)
            for c in table.columns
        )
        if not table.key:
            rows = self.session.stream(
                f"DELETE FROM {table.name} WHERE {condition} RETURNING {values}"
            )
            return save(json_line(names, row) for row in rows)
        ids = self._lock(table, condition)
        rows = (
            row
            for some in _in_parts(ids)
            for row in self.session.stream(
                f"SELECT {values} FROM {table.name} WHERE {self.among(table, some)} FOR UPDATE"
            )
        )
        save(json_line(names, row) for row in rows)
        return self._delete_by_key(table, ids)

    def _lock(self, table: Table, condition: str) -> list[str]:
        """Locks the rows that meet the SQL condition, and returns their ids.

        They can then be deleted by key, since MySQL allows no DELETE a subquery on its own table.
        """
        locked = self.row_ids(table, f"{condition} FOR UPDATE")
        if not _SUBQUERY.search(condition):
            return locked
        # A subquery saw the tables as they were before the locks, when a row could still be added.
        return [
            each
            for some in _in_parts(locked)
            for each in self.row_ids(table, f"{self.among(table, some)} AND {condition}")
        ]

    def _delete_by_key(self, table: Table, ids: Sequence[str]) -> int:
        return sum(
            self.session.change(f"DELETE FROM {table.name} WHERE {self.among(table, some)}")
            for some in _in_parts(ids)
        )

    def _has_right(self, target: str, rights: str) -> bool:
        """Whether the login has one of `rights`, such as "DELETE|REFERENCES", on a table or `*.*`.

        It reads SHOW GRANTS, since information_schema leaves out what comes through a role.
        """
        database, name = split_name(target)
        grants = [grant for (grant,) in self.session.rows("SHOW GRANTS")]
        if database == "*" and any(re.match(rf"REVOKE .*\b({rights})\b", each) for each in grants):
            return False  # MySQL can take a right on everything back for one database
        for grant in grants:
            if match := _GRANT.match(grant):
                pattern, table = split_name(f"{match['database']}.{match['table']}")
                has_it = re.search(rf"\b(ALL PRIVILEGES|{rights})(,|$)", match["rights"])
                is_within = match["database"] == "*" or (
                    database != "*" and fnmatchcase(database, _like_to_glob(pattern))
                )
                if has_it and is_within and table in ("*", name):
                    return True
        return False

    def _has_few_expired(self, table: Table, expired: str) -> bool:
        """Whether so few rows meet the SQL `expired` that the time's index beats a scan."""
        this = about(self.session, table.name)
        size = self.session.one(f"SELECT table_rows FROM information_schema.tables WHERE {this}")
        most = min(max(_FEW_ROWS, int((size or 0) * _SCAN_SHARE)), 50 * _FEW_ROWS)
        few = f"SELECT 1 FROM {table.name} WHERE {expired} LIMIT {most}"
        return bool(self.session.one(f"SELECT count(*) FROM ({few}) few") < most)


def _like_to_glob(pattern: str) -> str:
    """A pattern of SQL's LIKE, which a grant may have for its database, as a glob."""
    wildcards = {"%": "*", "_": "?"}
    return re.sub(r"\\(.)|[%_]", lambda found: found[1] or wildcards[found[0]], pattern)


def _in_parts(ids: Sequence[str]) -> Iterator[Sequence[str]]:
    """The ids, in lists that are short enough for one statement each."""
    return (ids[start : start + _MOST_LISTED] for start in range(0, len(ids), _MOST_LISTED))


def _can_roll_back(table: Table) -> bool:
    """Whether the table's storage engine can roll a delete back."""
    return table.engine in ("InnoDB", "ROCKSDB")
