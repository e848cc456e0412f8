"""What logs look like: lines become entries, and an entry its parts and its verdict.

This is the one place that knows of formats and languages, for files, the journal, processes and
tables alike. It reads and stores nothing, and every pattern in it runs in linear time.
"""
