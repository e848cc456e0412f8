"""What PostgreSQL's catalogs say about a table. Any role may read them."""

from dataclasses import replace

from alertd.databases.errors import DatabaseError, NoSuchTable
from alertd.databases.postgres.failures import identifier
from alertd.databases.session import Rows, Session
from alertd.databases.tables import Column, Generation, Table, Type, no_such_table, split_name
from alertd.display import quoted

_TYPES: dict[str, Type] = {
    **dict.fromkeys(("smallint", "integer", "bigint"), "integer"),
    **dict.fromkeys(("numeric", "real", "double precision"), "number"),
    **dict.fromkeys(("date", "timestamp without time zone", "timestamp with time zone"), "time"),
    **dict.fromkeys(("text", "character varying", "character", "citext", "name"), "text"),
    **dict.fromkeys(("json", "jsonb"), "json"),
    "bytea": "binary",
}


def describe(session: Session, written: str, user: str, rights: str) -> Table:
    """The columns, keys and indexes of the table or view that a config names.

    If the role `user` may not read it, the error suggests granting it `rights`.
    """
    name, role = resolve(session, written), identifier(user)
    [(oid, is_view, schema, usable)] = session.rows(
        "SELECT pg_class.oid, relkind = 'v', nspname, has_schema_privilege(relnamespace, 'USAGE')"
        f" FROM {_by_name(session, name)}"
    )
    grant = f"GRANT {rights} ON {name} TO {role};"
    if not usable:
        raise DatabaseError(
            f"the role {user} may not use the schema {schema}",
            f"As its owner, run: GRANT USAGE ON SCHEMA {identifier(schema)} TO {role}; {grant}",
        )
    columns = tuple(
        Column(
            column,
            "array" if declared.endswith("[]") else _TYPES.get(declared, "other"),
            declared,
            *rest,
        )
        for column, declared, *rest in session.rows(f"""
            SELECT attname, format_type(coalesce(nullif(typbasetype, 0), atttypid), NULL),
                bool_or(indisprimary AND indnkeyatts = 1) IS TRUE,
                bool_or(indisunique AND indnkeyatts = 1) IS TRUE,
                attidentity <> '' OR bool_or(pg_get_expr(adbin, adrelid) ~ '^nextval') IS TRUE,
                has_column_privilege(attrelid, attnum, 'SELECT'),
                count(indexrelid) > 0 AND NOT EXISTS (  -- a child by INHERITS gets no index
                    SELECT FROM pg_inherits child WHERE inhparent = {oid} AND NOT EXISTS (
                        SELECT FROM pg_index its JOIN pg_attribute first
                            ON (first.attrelid, first.attnum) = (its.indrelid, its.indkey[0])
                        WHERE its.indrelid = inhrelid AND first.attname = pg_attribute.attname
                    )
                ),
                coalesce(min(pg_get_expr(adbin, adrelid)), ''), min(atttypmod)
            FROM pg_attribute
            JOIN pg_type ON pg_type.oid = atttypid
            LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
            LEFT JOIN pg_index ON indrelid = attrelid AND indkey[0] = attnum
                AND indisvalid AND indpred IS NULL
                AND pg_index_column_has_property(indexrelid, 1, 'orderable')
            WHERE attrelid = {oid} AND attnum > 0 AND NOT attisdropped
            GROUP BY attrelid, attnum, attname, atttypid, typbasetype, attidentity
            ORDER BY attnum
        """)
    )
    if not any(column.readable for column in columns):
        raise DatabaseError(
            f"the role {user} may not read {name}",
            f"As its owner, run: {grant}",
        )
    stores, sequences = _stores_and_sequences(session, name)
    key = session.rows(f"""
        SELECT attname FROM pg_index JOIN pg_attribute ON attrelid = indrelid
        WHERE indrelid = {oid} AND indisprimary AND attnum = ANY (indkey) ORDER BY attnum
    """)
    table = Table(
        name,
        columns,
        key=tuple(column for (column,) in key),
        stores=stores,
        sequences=sequences,
        is_view=is_view,
    )
    return replace(table, generation=generation(session, table))


def generation(session: Session, table: Table) -> Generation:
    """A table's present generation, from its oid and the files of its rows and sequences."""

    def files(relations: tuple[int, ...]) -> str:
        """SQL for a checksum of the numbers of some relations' files."""
        return (
            "(SELECT coalesce(md5(string_agg(pg_relation_filenode(oid)::text, ',')), '')"
            f" FROM unnest({oids(relations)}) oid)"
        )

    [(oid, stores, sequences)] = session.rows(
        f"SELECT to_regclass({session.literal(table.name)})::oid,"
        f" {files(table.stores)}, {files(table.sequences)}"
    )
    return Generation(f"{oid}:{stores}", sequences, str(oid))


def definition(session: Session, name: str) -> Rows:
    """The table's oid with the name and type of each column, to tell when it is altered."""
    return session.rows(f"""
        SELECT attrelid, attname, atttypid, atttypmod FROM pg_attribute
        WHERE attrelid = {oid_of(session, name)} AND attnum > 0 ORDER BY attnum
    """)


def change_marker(table: Table) -> str:
    """SQL for a text that changes whenever a table's rows do, from the server's statistics.

    The counters of rows stand still on a replica, and do not see a TRUNCATE. So the text also has
    the position of the replay, and the numbers of the files.
    """
    counters = " + ".join(
        f"pg_stat_get_tuples_{what}(oid)" for what in ("inserted", "updated", "deleted")
    )
    return f"""(
        SELECT concat_ws(' ', sum({counters}), sum(pg_relation_filenode(oid)::bigint),
            pg_last_wal_replay_lsn())
        FROM unnest({oids(table.stores)}) oid
    )"""


def oids(values: tuple[int, ...]) -> str:
    """An SQL literal for an array of oids."""
    return f"'{{{','.join(map(str, values))}}}'::oid[]"


def oid_of(session: Session, name: str) -> str:
    """SQL for the oid of a relation, by its full name."""
    return f"(SELECT pg_class.oid FROM {_by_name(session, name)})"


def resolve(session: Session, written: str) -> str:
    """The full name of the table or view that a config names, or raises `NoSuchTable`."""
    schema, table = split_name(written)
    found = session.rows(f"""
        SELECT format('%I.%I', nspname, relname), pg_table_is_visible(pg_class.oid)
        FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
        WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND relpersistence <> 't'
            AND lower(relname) = lower({session.literal(table)})
            {f"AND lower(nspname) = lower({session.literal(schema)})" if schema else ""}
        ORDER BY relname <> {session.literal(table)}, nspname <> {session.literal(schema)}, 1
    """)
    for name, visible in found:
        if schema or visible:
            return str(name)
    if found:
        raise NoSuchTable(
            f"the table {quoted(written)} is not on this role's search path",
            f"Write its schema too: {' or '.join(name for name, _ in found)}",
        )
    raise no_such_table(written, tables(session))


def tables(session: Session) -> list[str]:
    """The names of the users' tables and views, without partitions and children."""
    names = session.rows("""
        SELECT oid::regclass::text FROM pg_class WHERE relkind IN ('r', 'p', 'v', 'm', 'f')
            AND relnamespace::regnamespace::text !~ '^pg_|^information_schema$'
            AND oid NOT IN (SELECT inhrelid FROM pg_inherits)
        ORDER BY 1
    """)
    return [name for (name,) in names]


def parts(session: Session, name: str) -> tuple[int, ...]:
    """The oids of a relation, of its partitions and children, and of whatever it is a view of."""
    rows = session.rows(f"WITH RECURSIVE {_below(session, name)} SELECT oid FROM below")
    return tuple(oid for (oid,) in rows)


def _by_name(session: Session, name: str) -> str:
    """SQL to follow FROM, for the row in pg_class of the relation with this full name.

    Unlike a cast to regclass, it takes no right to the schema.
    """
    schema, table = map(session.literal, split_name(name))
    return f"""pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
        WHERE nspname = {schema} AND relname = {table}"""


def _below(session: Session, name: str) -> str:
    """SQL for the recursive query `below`: the oids of a relation and of all it gets rows from."""
    return f"""below (oid) AS (
        SELECT {oid_of(session, name)}
        UNION SELECT part FROM below, LATERAL (
            SELECT inhrelid FROM pg_inherits WHERE inhparent = below.oid
            UNION ALL
            SELECT refobjid FROM pg_rewrite JOIN pg_depend ON objid = pg_rewrite.oid
            WHERE ev_class = below.oid AND ev_type = '1'
                AND classid = 'pg_rewrite'::regclass AND refclassid = 'pg_class'::regclass
        ) parts (part)
    )"""


def _stores_and_sequences(session: Session, name: str) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The oids of the relations through which rows reach the named one, and of their sequences."""
    rows = session.rows(f"""
        WITH RECURSIVE {_below(session, name)}, family (oid) AS (
            SELECT oid FROM below
            UNION SELECT inhparent FROM pg_inherits JOIN family ON inhrelid = family.oid
        ), owned_or_used (oid) AS (
            SELECT objid FROM pg_depend JOIN family ON refobjid = family.oid
            WHERE classid = 'pg_class'::regclass AND refclassid = 'pg_class'::regclass
            UNION
            SELECT refobjid FROM pg_attrdef JOIN family ON adrelid = family.oid
            JOIN pg_depend ON objid = pg_attrdef.oid AND classid = 'pg_attrdef'::regclass
        )
        SELECT oid, false FROM family
        UNION SELECT oid, true FROM owned_or_used JOIN pg_class USING (oid) WHERE relkind = 'S'
        ORDER BY 1
    """)
    stores = tuple(oid for oid, is_sequence in rows if not is_sequence)
    return stores, tuple(oid for oid, is_sequence in rows if is_sequence)
