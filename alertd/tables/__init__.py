"""Counting each row of a table once, whatever its key and time.

A row is known by its mark: its place on the table's `axis`, and a checksum of what identifies it.
The `account` has the marks of the rows that have been counted. A cursor finds most new rows, at the
end of the axis. The `audit` finds the rest, by comparing the table with the account range by range.

It takes SELECT alone, one short statement at a time. The position and the account that come with a
batch are to be stored in the same commit as whatever was made of its events.
"""
