"""`alertd init`: from a database URL to a working drop-in.

It writes only new files, and only once the config is known to load with them.
"""
