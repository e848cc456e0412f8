"""Reading each committed row of a table once: by its rising key, or else by its time.

A `Follower` needs SELECT alone, in short read-only transactions. It keeps nothing itself: the
position that comes with a batch is to be stored in the same commit as whatever was made of it.
The mailer reads through it, and the cleaner asks it what has been read.
"""
