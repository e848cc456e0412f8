"""The users' databases: a connection to each, and what its catalog says.

A `Database` lends `Session`s to blocking code, each on a thread of its own, and gives up on one
that goes silent. Another database is a `Session` of its own, a line in `pool`, and a scheme in
`config/urls.py`. To be cleaned as well, it needs a `Deleter` in the cleaner.
"""
