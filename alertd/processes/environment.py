"""Reads an environment_file as the process's own user, and becomes the command.

systemd would read it as root, and hand its variables to the unit's root scripts too. That is left
to it only where no one else can change the file. A script, so that it needs no installed `alertd`.

Usage: environment.py FILE NAMES-TO-LEAVE-ALONE COMMAND...
"""

import os
import re
import signal
import sys

# The syntax of EnvironmentFile= in systemd.exec(5). Quotes count only before any bare text.
_QUOTED = rb"""'([^']*+)'?|"((?:[^"\\]|\\.)*+)"?"""
# One comment or assignment, such as: GREETING="hello" world
_LINE = re.compile(
    rb"""\s*+(?:
        [\#;].*?(?:\n|\Z)                        # a comment
      | (?P<name>[^=\n]*+) (?:=
          (?P<quoted>(?:[ \t]*+(?:%b))*+)        # any quoted pieces of the value
          [ \t]*+ (?P<bare>(?:[^\\\r\n]|\\.)*+)  # its rest, which a backslash may continue
        )?
    )"""
    % _QUOTED,
    re.VERBOSE | re.DOTALL,
)


def parse(content: bytes) -> dict[bytes, bytes]:
    """The variables that an environment file sets, as systemd would read them."""
    variables = {}
    for line in _LINE.finditer(content):
        name = (line["name"] or b"").strip()
        if line["bare"] is not None and re.fullmatch(rb"[A-Za-z_]\w*", name):
            parts = (
                single + re.sub(rb'\\(?:(["\\`$])|\n)', rb"\1", double)
                for single, double in re.findall(_QUOTED, line["quoted"], re.DOTALL)
            )
            bare = re.sub(rb"\\(?:[\r\n]|(.))|(?<![ \t])[ \t]++\Z", rb"\1", line["bare"])
            variables[name] = b"".join([*parts, bare])
    return variables


def main(file: str, names_to_keep: str, *command: str) -> None:
    """Adds a file's variables to the environment, and replaces this process with the command.

    The variables in `names_to_keep`, which is split at spaces, keep the values that they have.
    """
    try:
        # Not os.environ, to which Python may have added a locale.
        with open("/proc/self/environ", "rb") as own, open(file, "rb") as stream:  # noqa: PTH123
            given = dict(each.partition(b"=")[::2] for each in own.read().split(b"\0") if each)
            variables = given | parse(stream.read())
        variables |= {name: given[name] for name in names_to_keep.encode().split()}
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        os.execvpe(command[0], command, variables)
    except OSError as error:
        sys.exit(f"{os.fsdecode(error.filename or command[0])}: {error.strerror}")


if __name__ == "__main__":
    main(*sys.argv[1:])
