"""Watches: each new row of a table is an event. `alertd.tables` finds the rows."""
