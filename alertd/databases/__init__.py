"""The users' databases.

A `Database` lends `Session`s to blocking code, each on a thread of its own, and gives up on
one that goes silent. A `Follower` reads each committed row of a table once, with SELECT alone,
in short read-only transactions. It keeps nothing itself: the `Position` that comes with a batch
is to be stored in the same commit as whatever was made of the rows.
"""
