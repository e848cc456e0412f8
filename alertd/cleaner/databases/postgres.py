"""Deleting from PostgreSQL, with the rights to SELECT and DELETE and no others."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress

from alertd.cleaner.databases import postgres_relations
from alertd.cleaner.databases.deleter import Deleter, Dependents, Partition, SaveRows
from alertd.cleaner.databases.postgres_walks import PageWalk, TimeWalk
from alertd.cleaner.databases.walks import Walk
from alertd.config import schema
from alertd.databases.errors import DatabaseError, Held, Locked, Unsafe
from alertd.databases.postgres import catalog
from alertd.databases.postgres.catalog import oid_of, oids
from alertd.databases.postgres.failures import identifier
from alertd.databases.postgres.session import PostgresSession
from alertd.databases.session import STATEMENT_TIMEOUT
from alertd.databases.tables import Table, Term, split_name
from alertd.databases.times import Range

# Seconds. While a batch waits for a row it holds others, and while a drop waits for the table
# the application queues behind it.
_LOCK_WAIT = 0.025
_LOCK_TRIES = 8
_FEW_ROWS = 20_000  # expired rows, which the index finds faster than any scan of a large table
_SCAN_SHARE = 0.2  # of the table; with more expired than that, going by pages is faster


class PostgresDeleter(Deleter):
    """The `Deleter` for PostgreSQL. It identifies a row by its partition and its `ctid`."""

    sees_changes = True

    session: PostgresSession

    def identity(self) -> object:
        return self.session.rows(
            "SELECT system_identifier, current_database() FROM pg_control_system()"
        )

    def require_safe(self, table: Table, clean: schema.Clean) -> None:
        oid, user = oid_of(self.session, table.name), self.session.user
        [(version, is_replica, allowed, not_plain, wider)] = self.session.rows(f"""
            SELECT current_setting('server_version_num')::int, pg_is_in_recovery(),
                has_table_privilege({oid}, 'SELECT') AND has_table_privilege({oid}, 'DELETE'),
                min(oid::regclass::text) FILTER (WHERE relkind NOT IN ('r', 'p')),
                min(oid::regclass::text) FILTER (WHERE EXISTS (
                    SELECT attname FROM pg_attribute WHERE attrelid = oid AND NOT attisdropped
                    EXCEPT SELECT attname FROM pg_attribute WHERE attrelid = {oid}
                ))
            FROM pg_class WHERE oid = ANY ({oids(catalog.parts(self.session, table.name))})
        """)
        if version < 14_00_00:
            raise Unsafe("cleaning needs PostgreSQL 14 or later", "Upgrade the server.")
        if is_replica:
            raise DatabaseError("this server is a replica", "Name the primary as `database`.")
        if not_plain:
            raise Unsafe(f"{not_plain} is not a plain table", "Name the table that holds the rows.")
        if not allowed:
            raise DatabaseError(
                f"the role {user} may not delete from {table.name}",
                f"As its owner, run: GRANT SELECT, DELETE ON {table.name} TO {identifier(user)};",
            )
        if clean.archive and wider:
            raise Unsafe(
                f"{wider} has columns that {table.name} lacks, and the archive would lose them",
                "Give each child table a [clean.NAME] of its own.",
            )
        self._refuse_compressed(table)
        # Starting a DELETE is what checks, for one, that a published table can name its rows.
        self.session.rows(f"EXPLAIN DELETE FROM {table.name}")

    def _refuse_compressed(self, table: Table) -> None:
        """Raises `Unsafe` if the table has compressed TimescaleDB chunks.

        Their rows have no ctid or xmin to be identified by.
        """
        if not self.session.one("SELECT to_regclass('timescaledb_information.chunks')"):
            return
        schema_, name = map(self.session.literal, split_name(table.name))
        if self.session.one(f"""
            SELECT bool_or(is_compressed) FROM timescaledb_information.chunks
            WHERE hypertable_schema = {schema_} AND hypertable_name = {name}
        """):
            raise Unsafe(
                f"{table.name} has compressed chunks, from which alertd cannot delete",
                "Have TimescaleDB drop them, with add_retention_policy.",
            )

    def shrink_statement(self, table: Table) -> str:
        return f"VACUUM FULL {table.name};"

    def dependents(self, table: Table) -> Dependents:
        return postgres_relations.dependents(self.session, table)

    def shares_rows(self, table: Table, watched: str) -> bool:
        ours, theirs = (catalog.parts(self.session, name) for name in (table.name, watched))
        return bool(set(ours) & set(theirs))

    def source_column(self, table: Table, watched: str, column: str) -> tuple[str, str] | None:
        source = postgres_relations.origin(self.session, watched, column)
        if not source:
            return None
        source_table, name = source
        if not self.shares_rows(table, source_table) or not table.column(name):
            return None
        theirs = catalog.parts(self.session, source_table)
        if set(theirs) >= set(catalog.parts(self.session, table.name)):
            return name, ""
        return name, f"tableoid = ANY ({oids(theirs)})"

    def present_rows(self, table: Table) -> str:
        oldest_open = self.session.one("SELECT pg_snapshot_xmin(pg_current_snapshot())::xid::text")
        # The id in a frozen row may be so old that it seems to lie far ahead.
        return f"age(xmin) NOT BETWEEN -10000000 AND age('{oldest_open}'::xid)"

    def walk(self, table: Table, time: Term, ranges: Sequence[Range]) -> Walk:
        if ranges and self._has_few_expired(
            table, " OR ".join(each.of(time.sql) for each in ranges)
        ):
            return TimeWalk(table.name, time.sql, ranges)
        pages = self.session.one(f"""
            SELECT max(pg_relation_size(oid)) / current_setting('block_size')::int
            FROM unnest({oids(catalog.parts(self.session, table.name))}) oid
        """)
        return PageWalk(page=0, end=pages)

    def row_ids(self, table: Table, condition: str) -> list[str]:
        rows = self.session.rows(f"SELECT tableoid, ctid::text FROM {table.name} WHERE {condition}")
        return [f"{partition} {place}" for partition, place in rows]

    def among(self, table: Table, ids: Sequence[str]) -> str:
        # A ctid alone names a row in every partition.
        places = ",".join(f'"{each.split()[1]}"' for each in ids)
        return (
            f"ctid = ANY ('{{{places}}}'::tid[])"
            f" AND tableoid || ' ' || ctid IN ({','.join(map(self.session.literal, ids))})"
        )

    @contextmanager
    def writing(self, table: Table, timeout: float) -> Iterator[None]:
        with self.session.transaction("READ WRITE"):
            self.session.rows(
                f"LOCK {table.name} IN ROW EXCLUSIVE MODE; SET CONSTRAINTS ALL IMMEDIATE"
            )
            with self._short_timeouts(timeout):
                yield

    def delete(self, table: Table, condition: str, save: SaveRows | None) -> int:
        sql = f"DELETE FROM {table.name} WHERE {condition}"
        if save is None:
            return self.session.change(sql)
        with closing(self.session.stream(f"{sql} RETURNING to_json({table.name}.*)::text")) as rows:
            # A json column keeps its layout.
            return save(text.replace("\n", " ").replace("\r", " ") for (text,) in rows)

    def unlocked(self) -> str:
        # FOR UPDATE SKIP LOCKED would take the right to UPDATE.
        return """xmax::text NOT IN (
            SELECT transactionid::text FROM pg_locks WHERE locktype = 'transactionid'
        )"""

    def replica_lag(self) -> float:
        [(allowed, lag)] = self.session.rows("""
            SELECT pg_has_role('pg_read_all_stats', 'USAGE'), max(date_part('epoch', replay_lag))
            FROM pg_stat_replication WHERE replay_lsn < pg_current_wal_flush_lsn()
        """)
        if not allowed:
            raise DatabaseError(
                f"the role {self.session.user} cannot see how far replicas are behind",
                f"As a superuser, run: GRANT pg_read_all_stats TO {identifier(self.session.user)};",
            )
        return float(lag or 0)

    def expired_partitions(
        self, table: Table, time: Term, ranges: Sequence[Range]
    ) -> list[Partition]:
        [(owner, is_ours)] = self.session.rows(
            "SELECT relowner::regrole::text, pg_has_role(relowner, 'USAGE') FROM pg_class"
            f" WHERE oid = {oid_of(self.session, table.name)} AND relkind = 'p'"
        ) or [("", True)]
        if not is_ours:
            raise DatabaseError(
                f"only {owner}, the owner of {table.name}, may drop its partitions",
                "Log in as that role, or remove drop_partitions.",
            )
        if not time.column:
            return []
        return postgres_relations.expired_partitions(self.session, table, time.column, ranges)

    def drop(self, partition: Partition, must_stay: str) -> bool:
        # DETACH CONCURRENTLY would not work beside a DEFAULT partition, and a crash would leave
        # the partition half gone. This holds the table for milliseconds, or not at all.
        with self.session.transaction("READ WRITE"):
            if not self.session.one(f"SELECT to_regclass({self.session.literal(partition.name)})"):
                return False  # it went with the partition that it was a part of
            with self._short_timeouts(STATEMENT_TIMEOUT):
                # The query may take a while, and holds up only those who write to this partition.
                self._lock(f"LOCK {partition.name} IN SHARE MODE")
                stays = f"SELECT EXISTS (SELECT FROM {partition.name} WHERE {must_stay})"
                if must_stay and self.session.one(stays):
                    return False
                self._lock(f"LOCK ONLY {partition.parent}; LOCK {partition.name}")
                self.session.rows(f"DROP TABLE {partition.name}")
        return True

    def _lock(self, statement: str) -> None:
        """Runs a LOCK statement, in several short tries. Raises `Held` if none gets the lock."""
        for _ in range(_LOCK_TRIES):
            with suppress(Locked), self.session.attempt():
                self.session.rows(statement)
                return
            time.sleep(4 * _LOCK_WAIT)
        raise Held("a long transaction is using the table")

    @contextmanager
    def _short_timeouts(self, timeout: float) -> Iterator[None]:
        """Limits the transaction's lock waits to 25 ms, and its statements to `timeout` seconds.

        Within the block, a lock that is not granted in time raises `Held`.
        """
        self.session.rows(
            f"SET LOCAL lock_timeout = {_LOCK_WAIT * 1000:.0f};"
            f" SET LOCAL statement_timeout = {timeout * 1000:.0f}"
        )
        try:
            yield
        except Locked as error:
            raise Held(error.cause) from None

    def _has_few_expired(self, table: Table, expired: str) -> bool:
        """Whether so few rows meet the SQL `expired` that the time's index beats a scan."""
        rows = f"SELECT FROM {table.name} WHERE {expired}"
        if self.session.one(f"SELECT count(*) FROM ({rows} LIMIT {_FEW_ROWS}) few") < _FEW_ROWS:
            return True
        some, total = (
            self.session.one(f"EXPLAIN (FORMAT JSON) {query}")[0]["Plan"]["Plan Rows"]
            for query in (rows, f"SELECT FROM {table.name}")
        )
        return bool(some < total * _SCAN_SHARE)
