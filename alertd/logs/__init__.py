"""Reading logs: which files there are, how far each has been read, and what their entries say.

A file is known by what it holds, not by its name or inode, so its bookmark finds it again after it
has been renamed, copied or compressed. Nothing here is stored: `Follower.read` takes a position and
gives the next, and a crash in between leaves the entries to be read again.

Following: `finding`, `rotation`, `past`, `contents`, `matching`, `follower`.
Reading: `splitting` and `continuing` make entries of lines; `heads`, `records` and `times` read a
first line; `events`, `monolog` and `web` find the message. The journal's lines take the same way.
"""
