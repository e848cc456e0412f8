"""Counting each row of a table once, whatever its key and time.

A row is known by its mark: its ordinal (its key or time as a whole number), and a checksum of what
identifies it. The account has the marks of the rows that have been counted. A cursor finds most new
rows, at the table's end. The audit finds the rest, by comparing the table with the account range by
range. A range of marks reaches from `low` up to before `high`.

All this takes SELECT alone, one short statement at a time. The position and the account that come
with a batch are to be stored in the same commit as whatever was made of its events.
"""
