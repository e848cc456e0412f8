"""Deciding what a run may delete, or refusing to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from alertd.cleaner.cutoff import Cutoff
from alertd.cleaner.databases import deleter_for
from alertd.cleaner.databases.deleter import Dependents, Partition
from alertd.cleaner.databases.walks import Walk
from alertd.cleaner.expiry import Expiry, expiry, find_time
from alertd.cleaner.guards import Guard, Guards
from alertd.config import Config, schema
from alertd.databases.errors import Unsafe
from alertd.databases.pool import Database
from alertd.databases.session import Session
from alertd.databases.tables import Table
from alertd.state.store import Store

UNDATED = "no usable time"
HELD = "a foreign key or a lock holds them"


@dataclass(frozen=True)
class Plan:
    """What one run may delete from one table, and how it goes through that table."""

    table: Table
    cutoff: Cutoff
    expiry: Expiry
    where: str  # the config's `where` in parentheses, or a condition that is always true
    walk: Walk
    dependents: Dependents
    partitions: Sequence[Partition]  # to be dropped
    is_slow_on_replicas: bool
    shrink_statement: str  # gives the freed room back; empty if the file shrinks by itself
    guards: Sequence[Guard] = ()

    @property
    def is_indexed(self) -> bool:
        """Whether the rows' time is a column that has an index."""
        return bool(self.expiry.time.column and self.expiry.time.column.indexed)

    @property
    def to_delete(self) -> str:
        """SQL for the rows to delete: they are expired, meet `where`, and no guard keeps them."""
        expired = self.expiry.expired
        if self.is_indexed:
            # This hides the index from the planner, which might else use all of it for each slice.
            expired += " IS TRUE"
        allowed = [f"({guard.deletable})" for guard in self.guards]
        return " AND ".join([f"({expired})", self.where, *allowed])

    def rechecked(self, session: Session, rows: str, limit: str) -> "Plan":
        """A copy of the plan for one slice, with its guards checked against the rows just now.

        `rows` is SQL for the slice, and `limit` is a LIMIT clause or empty.
        """
        candidates = f"{rows} AND {self.to_delete}{limit}"
        fresh = [
            Guard(guard.why, guard.recheck(session, candidates))
            for guard in self.guards
            if guard.recheck
        ]
        return replace(self, guards=[*self.guards, *fresh])

    @property
    def reasons_to_stay(self) -> tuple[list[str], str]:
        """The reasons for which an expired or undated row may stay, and SQL for which one applies.

        The SQL gives an index into the list. The last reason is for the rows that nothing is known
        to keep.
        """
        guarded = [f"({guard.deletable}) IS NOT TRUE" for guard in self.guards]
        tests = [self.expiry.undated, *guarded]
        cases = " ".join(f"WHEN {test} THEN {number}" for number, test in enumerate(tests))
        reasons = [UNDATED, *(guard.why for guard in self.guards), HELD]
        return reasons, f"CASE {cases} ELSE {len(tests)} END"

    @property
    def expired_or_undated(self) -> str:
        """SQL for the rows that meet `where`, and are either expired or have no usable time."""
        return f"({self.expiry.expired} OR {self.expiry.undated}) IS TRUE AND {self.where}"


async def make(name: str, config: Config, databases: Mapping[str, Database], store: Store) -> Plan:
    """The plan for a run of `[clean.NAME]`, with the guards that keep unread and referenced rows.

    It deletes nothing. Raises `DatabaseError` if the table cannot be cleaned safely.
    """
    clean, guards = config.clean[name], Guards(config, databases, store)
    database = databases[clean.database_name]
    plan = await database.ask(partial(_plan_without_guards, clean))
    # A key from the table to itself must never take a young row along, so it keeps its row too.
    referred = [
        Guard(f"rows of {each.table} refer to them", f"NOT EXISTS ({each.rows})")
        for each in plan.dependents.references
        if each.rows and (each.forbids_delete or each.is_self_reference)
    ]
    watched = await guards.of(plan.table, database)
    watched += await guards.of_cascade(plan.dependents, database)
    plan = replace(plan, guards=[*watched, *referred])
    # So that a mistake shows in `check`, and not only once a row has expired.
    await database.ask(
        lambda s: s.rows(f"SELECT 1 FROM {plan.table.name} WHERE {plan.to_delete} LIMIT 0")
    )
    return plan


def _plan_without_guards(clean: schema.Clean, session: Session) -> Plan:
    """Checks that a table is safe to clean, and plans all of its run except the guards."""
    deleter = deleter_for(session)
    table = session.describe(clean.table, rights="SELECT, DELETE")
    deleter.require_safe(table, clean)
    dependents = deleter.dependents(table)
    _refuse_side_effects(clean, table, dependents)
    if clean.max_replica_lag:
        deleter.replica_lag()

    now = session.times.now()
    cutoff = Cutoff.of(now, clean.keep, clean.timezone)
    time, form = find_time(session, table, clean.time, now)
    age = expiry(session, time, form, cutoff)
    where = f"({clean.where or '1 = 1'})"

    partitions: Sequence[Partition] = ()
    # A drop would go round foreign keys and triggers, and text does not sort as time does.
    is_plain = not (dependents.references or dependents.triggers or age.form == "text")
    if clean.drop_partitions and is_plain:
        partitions = deleter.expired_partitions(table, age.time, age.ranges)
    indexed = age.time.column and age.time.column.indexed
    walk = deleter.walk(table, age.time, age.ranges if indexed else ())
    return Plan(
        table=table,
        cutoff=cutoff,
        expiry=age,
        where=where,
        walk=walk,
        dependents=dependents,
        partitions=partitions,
        is_slow_on_replicas=deleter.is_slow_on_replicas(table),
        shrink_statement=deleter.shrink_statement(table),
    )


def _refuse_side_effects(clean: schema.Clean, table: Table, dependents: Dependents) -> None:
    """Raises `Unsafe` if a delete could take young rows along, or change other tables unasked."""
    if dependents.circular or any(
        r.is_self_reference and not r.rows for r in dependents.references
    ):
        raise Unsafe(
            f"foreign keys lead back to {table.name}, so a delete could take young rows along",
            "Make one of them ON DELETE RESTRICT.",
        )
    effects = []
    if dependents.reached:
        effects.append(f"delete or change rows of {', '.join(dependents.reached)}")
    if dependents.triggers:
        effects.append(f"fire {', '.join(dependents.triggers)}, which may change other tables")
    if effects and not clean.cascade:
        raise Unsafe(
            f"deleting from {table.name} would {' and '.join(effects)}",
            "If that is meant, set cascade = true.",
        )
