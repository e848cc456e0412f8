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
_LINE = re.compile(
    rb"""\s*+(?: [\#;].*?(?:\n|\Z) | (?P<name>[^=\n]*+) (?:=
    (?P<quoted>(?:[ \t]*+(?:%b))*+) [ \t]*+ (?P<bare>(?:[^\\\r\n]|\\.)*+) )? )"""
    % _QUOTED,
    re.VERBOSE | re.DOTALL,
)


def parse(content: bytes) -> dict[bytes, bytes]:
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


def main(file: str, settled: str, *command: str) -> None:
    try:
        # Not os.environ, to which Python may have added a locale.
        with open("/proc/self/environ", "rb") as own, open(file, "rb") as stream:  # noqa: PTH123
            given = dict(each.partition(b"=")[::2] for each in own.read().split(b"\0") if each)
            variables = given | parse(stream.read())
        variables |= {name: given[name] for name in settled.encode().split()}
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        os.execvpe(command[0], command, variables)
    except OSError as error:
        sys.exit(f"{os.fsdecode(error.filename or command[0])}: {error.strerror}")


if __name__ == "__main__":
    main(*sys.argv[1:])
