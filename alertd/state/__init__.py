"""alertd's own state.

Jobs meet only here. Each operation is a function of a `Transaction`, which a `Store` runs whole
or not at all, so a crash leaves the state as some operation left it. The operations are written
in the SQL that SQLite and PostgreSQL share. The state holds counts and a few masked samples,
never every row, and nothing is pruned before it has been reported. It stores, and decides nothing.
"""
