"""What logs look like: lines become entries, and an entry its parts and its verdict.

This is the one place that knows of formats and languages, for files, the journal, processes and
tables alike. It reads and stores nothing, and every pattern in it runs in linear time.

Entries: `assembler` takes `wrappers` off a line, has `recognising` find its format, and adds it to
one of the `drafts` if it is `continuing` that. `finishing` makes each an `entry` with one of the
`verdicts`, and `repeats` are dropped.
Parts: `parts` hides a message's `values`, and reads its `traces` by the `languages`.
"""
