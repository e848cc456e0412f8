"""Reading logs: which files there are, and how far each has been read.

A file is known by what it holds, not by its name or inode, so its bookmark finds it again after it
has been renamed, copied or compressed. Nothing here is stored: `Follower.read` takes a position and
gives the next, and a crash in between leaves the entries to be read again.

Following: `looking` has the steps of a look, and `follower` reads on from its bookmarks. `finding`
lists the files, `matching` gives them bookmarks, `siblings` finds rotations under other names, and
`past` and `skipping` know the files that are no news.
Reading: `splitting` takes each entry of a stretch once, and `feeding` gives its lines to `text`.
"""
