"""The loop that every daemon runs on.

A daemon is a set of named jobs, each a small async step. Steps of one job never overlap, and
no job waits for another. An `Outage` is retried with back-off; any other exception is a bug,
and ends the process for systemd to restart. A step may be cancelled at any `await`, or killed
anywhere, so it keeps what matters in the store.
"""
