"""The cleaner: old rows go, in short transactions with rests between them.

Nothing is deleted that is young, of unknown age or unread by a watch, and nothing in another
table unless asked: every DELETE carries all of those conditions itself. Rows reach the archive,
synced, before their delete commits. So a crash leaves some old rows for the next run, and at
worst one batch in the archive twice.
"""
