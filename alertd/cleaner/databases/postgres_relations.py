"""A PostgreSQL table's foreign keys, triggers, views and partitions, read from the catalog."""

import re
from collections.abc import Sequence

from alertd.cleaner.databases.deleter import Dependents, Partition, Reference
from alertd.databases.postgres.catalog import oid_of, oids, parts
from alertd.databases.session import Session
from alertd.databases.tables import Column, Table
from alertd.databases.times import Range

# The bounds of a range partition, as in: FOR VALUES FROM ('2026-01-01') TO ('2026-02-01')
_BOUNDS = re.compile(r"FOR VALUES FROM \((.*)\) TO \((?!MAXVALUE)(.*)\)")
# In the stored query of a view: the name of an output, and the column that it comes from.
_ORIGIN = re.compile(
    r":resname ((?:\\.|\S)+) :ressortgroupref \d+ :resorigtbl (\d+) :resorigcol (\d+)"
)


def dependents(session: Session, table: Table) -> Dependents:
    """The foreign keys, other tables, triggers and rules that a delete from the table involves."""
    own = oids(parts(session, table.name))
    family = oids(table.stores)  # a key that is declared on a parent binds its partitions too
    # A key to a partitioned table is listed again for each partition on either side.
    keys = f"""
        SELECT * FROM pg_constraint this WHERE contype = 'f' AND NOT EXISTS (
            SELECT FROM pg_constraint above WHERE above.oid = this.conparentid
                AND (above.confrelid = this.confrelid OR above.confrelid = ANY ({own}))
        )
    """
    references = [
        Reference(
            name,
            forbids_delete=action in "ar",  # NO ACTION or RESTRICT
            is_self_reference=is_own,
            rows=f"SELECT FROM {name} alertd_other WHERE {join}" if readable else None,
        )
        for name, action, is_own, readable, join in session.rows(f"""
            SELECT conrelid::regclass::text, confdeltype::text, conrelid = ANY ({family}),
                has_table_privilege(conrelid, 'SELECT') AND NOT row_security_active(conrelid),
                (SELECT string_agg(format(
                    'alertd_other.%I = %s.%I', here.attname, {session.literal(table.name)},
                    there.attname), ' AND ')
                FROM unnest(conkey, confkey) pair (a, b)
                JOIN pg_attribute here ON (here.attrelid, here.attnum) = (conrelid, a)
                JOIN pg_attribute there ON (there.attrelid, there.attnum) = (confrelid, b))
            FROM ({keys}) keys WHERE confrelid = ANY ({own})
        """)
    ]
    reached = session.rows(f"""
        WITH RECURSIVE keys AS ({keys}), reached (oid, is_deleted) AS (
            SELECT conrelid, confdeltype = 'c' FROM keys
            WHERE confrelid = ANY ({own}) AND conrelid <> ALL ({family}) AND confdeltype !~ '[ar]'
            UNION
            SELECT conrelid, confdeltype = 'c' FROM keys JOIN reached ON confrelid = reached.oid
            WHERE is_deleted AND confdeltype !~ '[ar]'
        )
        SELECT DISTINCT oid::regclass::text, oid = ANY ({family}) FROM reached ORDER BY 1
    """)
    triggers = session.rows(f"""
        SELECT tgname FROM pg_trigger
        WHERE tgrelid = ANY ({own}) AND tgtype & 8 > 0 AND tgenabled ~ '[OA]' AND NOT tgisinternal
        UNION SELECT rulename FROM pg_rewrite WHERE ev_class = ANY ({own}) AND ev_type = '4'
    """)
    return Dependents(
        references,
        reached=[name for name, is_own in reached if not is_own],
        triggers=[name for (name,) in triggers],
        circular=any(is_own for _, is_own in reached),
    )


def origin(session: Session, name: str, column: str) -> tuple[str, str] | None:
    """The table and column that a column of `name` shows, through any number of views.

    Returns None if it is computed, or comes from a UNION or the like.
    """
    while view := session.rows(
        f"SELECT ev_action::text FROM pg_rewrite JOIN pg_class ON pg_class.oid = ev_class"
        f" WHERE ev_class = {oid_of(session, name)} AND ev_type = '1' AND relkind = 'v'"
    ):
        query = view[0][0]
        sources = {
            (table, number)
            for output, table, number in _ORIGIN.findall(query)
            if re.sub(r"\\(.)", r"\1", output) == column
        }
        if len(sources) != 1 or "SETOPERATIONSTMT" in query:
            return None
        [(table, number)] = sources
        found = session.rows(
            "SELECT (pg_identify_object('pg_class'::regclass, attrelid, 0)).identity, attname"
            " FROM pg_attribute"
            f" WHERE attrelid = {table} AND attnum = {number}"
        )
        if not found:
            return None
        [(name, column)] = found
    return name, column


def expired_partitions(
    session: Session, table: Table, time: Column, ranges: Sequence[Range]
) -> list[Partition]:
    """The table's range partitions by `time` whose upper bound lies within the expired `ranges`."""
    by_time = session.rows(f"""
        SELECT relid::regclass::text, parentrelid::regclass::text, pg_get_expr(relpartbound, relid)
        FROM pg_partition_tree({oid_of(session, table.name)})
        JOIN pg_class ON pg_class.oid = relid
        JOIN pg_partitioned_table ON partrelid = parentrelid AND partstrat = 'r' AND partnatts = 1
        JOIN pg_attribute ON attrelid = parentrelid AND attnum = partattrs[0]
        WHERE attname = {session.literal(time.name)} AND level > 0 ORDER BY level, 3
    """)
    found = []
    for name, parent, written in by_time:
        if not (bounds := _BOUNDS.fullmatch(written)):
            continue
        low, high = (
            f"{bound}::{time.declared}".replace("MINVALUE", "NULL") for bound in bounds.groups()
        )
        for each in ranges:
            [(ends_inside, begins_inside)] = session.rows(
                f"SELECT {high} > {each.low} AND {high} <= {each.high}, {low} >= {each.low}"
            )
            if ends_inside:
                too_early = "" if begins_inside else f"{session.quote(time.name)} < {each.low}"
                found.append(Partition(name, parent, maybe_unexpired=too_early))
    return found
