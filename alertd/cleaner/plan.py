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
    table: Table
    cutoff: Cutoff
    expiry: Expiry
    where: str
    walk: Walk
    dependents: Dependents
    partitions: Sequence[Partition]
    strains_replicas: bool
    shrink_statement: str  # the statement, if the file does not shrink by itself
    guards: Sequence[Guard] = ()

    @property
    def is_indexed(self) -> bool:
        return bool(self.expiry.time.column and self.expiry.time.column.indexed)

    @property
    def to_delete(self) -> str:
        """SQL for the rows that go."""
        # IS TRUE hides the index from the planner, which might else use all of it for each slice.
        expired = self.expiry.expired + " IS TRUE" * self.is_indexed
        return " AND ".join([f"({expired})", self.where, *(f"({g.free})" for g in self.guards)])

    def rechecked(self, session: Session, rows: str, limit: str) -> "Plan":
        """For one slice, with its guards as they are now."""
        doomed = f"{rows} AND {self.to_delete}{limit}"
        now = [Guard(g.why, g.recheck(session, doomed)) for g in self.guards if g.recheck]
        return replace(self, guards=[*self.guards, *now])

    @property
    def reasons_to_stay(self) -> tuple[list[str], str]:
        """Why a row that is `concerned` may stay, and SQL for its place in that list.

        The last reason is for the rows that nothing is known to keep.
        """
        tests = [self.expiry.undated, *(f"({guard.free}) IS NOT TRUE" for guard in self.guards)]
        cases = " ".join(f"WHEN {test} THEN {number}" for number, test in enumerate(tests))
        whys = [UNDATED, *(guard.why for guard in self.guards), HELD]
        return whys, f"CASE {cases} ELSE {len(tests)} END"

    @property
    def concerned(self) -> str:
        return f"({self.expiry.expired} OR {self.expiry.undated}) IS TRUE AND {self.where}"


async def make(name: str, config: Config, databases: Mapping[str, Database], store: Store) -> Plan:
    clean, guards = config.clean[name], Guards(config, databases, store)
    database = databases[clean.database_name]
    plan = await database.ask(partial(_examine, clean))
    # A key from the table to itself must never take a young row along, so it holds its row too.
    referred = [
        Guard(f"rows of {each.table} refer to them", f"NOT EXISTS ({each.rows})")
        for each in plan.dependents.references
        if each.rows and (each.holds or each.is_own)
    ]
    watched = await guards.of(plan.table, database)
    watched += await guards.of_cascade(plan.dependents, database)
    plan = replace(plan, guards=[*watched, *referred])
    # So that a mistake shows in `check`, and not only once a row has expired.
    await database.ask(
        lambda s: s.rows(f"SELECT 1 FROM {plan.table.name} WHERE {plan.to_delete} LIMIT 0")
    )
    return plan


def _examine(clean: schema.Clean, session: Session) -> Plan:
    deleter = deleter_for(session)
    table = session.describe(clean.table, rights="SELECT, DELETE")
    deleter.require_safe(table, clean)
    dependents = deleter.dependents(table)
    _refuse_side_effects(clean, table, dependents)
    if clean.max_replica_lag:
        deleter.replica_lag()

    now = session.times.now()
    cutoff = Cutoff.of(now, clean.keep, clean.timezone)
    age = expiry(session, *find_time(session, table, clean.time, now), cutoff)
    where = f"({clean.where or '1 = 1'})"

    partitions: Sequence[Partition] = ()
    # A drop would go round foreign keys and triggers, and text does not sort as time does.
    is_plain = not (dependents.references or dependents.triggers or age.form == "text")
    if clean.drop_partitions and is_plain:
        partitions = deleter.expired_partitions(table, age.time, age.ranges)
    indexed = age.time.column and age.time.column.indexed
    walk = deleter.walk(table, age.time, age.ranges if indexed else ())
    strains_replicas = deleter.strains_replicas(table)
    shrink_statement = deleter.shrink_statement(table)
    return Plan(
        table, cutoff, age, where, walk, dependents, partitions, strains_replicas, shrink_statement
    )


def _refuse_side_effects(clean: schema.Clean, table: Table, dependents: Dependents) -> None:
    if dependents.circular or any(r.is_own and not r.rows for r in dependents.references):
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
