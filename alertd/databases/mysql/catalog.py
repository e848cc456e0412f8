"""What MySQL's information_schema says about a table.

It shows a login only what that has rights on.
"""

from alertd.databases.errors import DatabaseError
from alertd.databases.session import Session
from alertd.databases.tables import Column, Table, Type, no_such_table, split_name
from alertd.display import to_text

_TYPES: dict[str, Type] = {
    **dict.fromkeys(("tinyint", "smallint", "mediumint", "int", "bigint"), "integer"),
    **dict.fromkeys(("decimal", "float", "double"), "number"),
    **dict.fromkeys(("date", "datetime", "timestamp"), "time"),
    **dict.fromkeys(
        ("char", "varchar", "enum", "tinytext", "text", "mediumtext", "longtext"), "text"
    ),
    **dict.fromkeys(
        ("binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob"), "binary"
    ),
    "json": "json",
}
# Whether statements use an index: not if MySQL has it INVISIBLE, or MariaDB IGNORED. A server
# reads only its own comment, and only from the version that the comment names.
_IS_USED = "1 /*!80000 AND is_visible = 'YES' */ /*M!100600 AND ignored = 'NO' */"


def about(
    session: Session, name: str, schema: str = "table_schema", table: str = "table_name"
) -> str:
    """An SQL condition for the rows of information_schema that are about the named table.

    `schema` and `table` are the columns to compare its name with.
    """
    its_schema, its_name = map(session.literal, split_name(name))
    return f"{schema} = {its_schema} AND {table} = {its_name}"


def names(session: Session, schema: str = "") -> list[tuple[str, str]]:
    """The schema and the name of each table and view in a schema, by default the session's."""
    wanted = session.literal(schema) if schema else "database()"
    tables = f"information_schema.tables WHERE table_schema = {wanted}"
    return session.rows(f"SELECT table_schema, table_name FROM {tables} ORDER BY 2")


def resolve(session: Session, written: str, grant: str) -> str:
    """The full, quoted name of the table or view that a config names.

    `grant` is the statement that the error suggests if there is none, with a place for {table}.
    """
    schema, table = split_name(written)
    visible = names(session, schema)
    found = sorted(
        (n for n in visible if n[1].lower() == table.lower()), key=lambda n: n[1] != table
    )
    if not found:
        error = no_such_table(written, [name for _, name in visible])
        raise type(error)(
            f"{error.cause} that this login may see",
            f"{error.fix} If it is there, run: {grant.format(table=written)}",
        )
    return ".".join(map(session.quote, found[0]))


def describe(session: Session, name: str, grant: str) -> Table:
    """The columns, keys and indexes of the table with this full name.

    `grant` is the statement that the error suggests if the login may not read it.
    """
    this = about(session, name)
    indexes: dict[str, list[str]] = {}
    unique, nullable, used = set(), set(), set()
    for index, column, non_unique, null, is_used in session.rows(f"""
        SELECT index_name, column_name, non_unique, nullable, {_IS_USED}
        FROM information_schema.statistics
        WHERE {this} AND index_type = 'BTREE' ORDER BY index_name <> 'PRIMARY', 1, seq_in_index
    """):
        indexes.setdefault(index, []).append(column)
        if not int(non_unique):
            unique.add(index)
        if null:
            nullable.add(index)
        if is_used:
            used.add(index)
    columns = tuple(
        Column(
            column,
            _TYPES.get(declared, "other"),
            declared,
            primary=indexes.get("PRIMARY") == [column],
            unique=any(indexes[index] == [column] for index in unique),
            serial="auto_increment" in extra,
            readable="select" in privileges,
            indexed=any(indexes[index][0] == column for index in used),
            # Older servers give both to a table's first TIMESTAMP, whatever it is for.
            default="" if "on update" in extra.lower() else to_text(default),
            on_update="on update" in extra.lower(),
            precision=precision,
        )
        for column, declared, extra, privileges, default, precision in session.rows(f"""
            SELECT column_name, data_type, extra, privileges, column_default, datetime_precision
            FROM information_schema.columns WHERE {this} ORDER BY ordinal_position
        """)
    )
    if not any(column.readable for column in columns):
        raise DatabaseError(f"this login may not read {name}", f"Run: {grant.format(table=name)}")
    [(type_, engine)] = session.rows(
        f"SELECT table_type, engine FROM information_schema.tables WHERE {this}"
    )
    keys = [parts for index, parts in indexes.items() if index in (unique - nullable) & used]
    key = tuple(keys[0]) if keys else ()
    return Table(name, columns, is_view=type_ == "VIEW", key=key, engine=engine or "")
