"""Reading logs: which files there are, and how far each has been read.

A file is known by what it holds, not by its name or inode, so its bookmark finds it again after it
has been renamed, copied or compressed. Nothing here is stored: `Follower.read` takes a position and
gives the next, and a crash in between leaves the entries to be read again.

A log is a path that a program writes to, and its rotations are the files that its content has been
moved to. A scan finds these files and their bookmarks. A stretch is the bytes read in one go.

Following: `scan` has the steps of a scan, and `follower` reads on from the bookmarks. `listing`
lists the files, `matching` gives them bookmarks, `rotation_search` finds rotations under unusual
names, and `old_files` and `skipping` know the files that are not read.
Reading: `splitting` takes each entry of a stretch once, and `feeding` gives its lines to `text`.
"""
