"""Stack traces: the same exception from the same place is one error, on whichever line."""

import re
from typing import NamedTuple

_PYTHON = re.compile(r'\s*File "(?P<file>[^"]{1,500})", line \d+(?:, in (?P<function>.*))?')
_OTHERS = [
    re.compile(pattern)
    for pattern in (
        # PHP: "#0 /app/Pay.php(12): Gateway->charge('...')"
        r"(?:PHP )?\s*\#\d+ (?:(?P<file>[^(]{1,500})\(\d+\): |\[internal function\]: )?"
        r"(?P<function>[^(]*)",
        # Ruby: "from /app/pay.rb:12:in `charge'"
        r"\s*(?:from )?(?P<file>[^\s:]{1,500}):\d+:in [`'](?P<function>[^']*)'$",
        # Java, .NET and JavaScript: "at shop.Pay.charge(Pay.java:12)"
        r"\s+at (?:async )?(?P<function>[^(]{0,500})\((?P<file>[^():]*)",
        r"\s+at (?P<file>[^\s:]{1,500}):\d+(?P<function>)",
        # Elixir: "(shop 0.1.0) lib/pay.ex:12: Shop.Pay.charge/1"
        r"\s+(?:\([^()]{1,80}\) )?(?P<file>[^\s:]{1,500}\.(?:exs?|erl)):\d+: (?P<function>.*)",
    )
]
_FILLER = re.compile(r"\s*(?:\.\.\. \d+ |Stack trace:|\[stacktrace\]|Traceback \(most|\"\}\s*$)")
_LIBRARY = re.compile(
    r"site-packages|dist-packages|/lib/python\d|<frozen|/vendor/|/gems/|/lib/ruby/|node_modules"
    r"|^node\b|^(?:java|javax|jdk|sun|kotlin|scala|System|Microsoft)\b"
    r"|^org\.(?:springframework|apache|hibernate|postgresql|eclipse)\."
)
_GENERATED = re.compile(r"\$\$[\w$/]*|\{closure[^}]*|\d+")  # what compilers add to names
_EXCEPTION = re.compile(
    r"(?m)^(?:[^\n]{0,60}Uncaught |Exception in thread \"[^\"\n]{0,80}\" |Caused by: )?"
    r"([\w.:\\]{0,200}(?:Error|Exception))\b"
)


class Frame(NamedTuple):
    file: str
    function: str


def split(message: str) -> tuple[str, str]:
    """The lines that are no frames, and the place: the innermost frame of the application's own."""
    if "\n" not in message:
        return message, ""
    prose, blocks = [], [list[Frame]()]
    is_python = in_frame = False
    for line in message.splitlines():
        if match := _PYTHON.match(line):
            is_python = in_frame = True
        elif in_frame and line[:1] in (" ", ""):
            continue  # its source, and the marks beneath that
        else:
            in_frame = False
            match = next(filter(None, (pattern.match(line) for pattern in _OTHERS)), None)
        if match:
            blocks[-1].append(Frame(match["file"] or "", (match["function"] or "").strip()))
        elif not _FILLER.match(line):
            prose.append(line)
            blocks += [[]] if line.startswith("Caused by") else []
    # Innermost first: a cause before what wraps it, and Python's frames from the end.
    frames = [frame for block in reversed(blocks) for frame in block][:: -1 if is_python else 1]
    if not frames:
        return message, ""
    own = (frame for frame in frames if frame.file and not any(map(_LIBRARY.search, frame)))
    file, function = next(own, frames[0])
    return "\n".join(prose), f"\0{short_path(file)} {_GENERATED.sub('', function)}"


def short_path(file: str) -> str:
    """With its directory, since every app has a views.py, unless that is a release's."""
    *directories, name = re.split(r"[/\\]", file)
    parent = directories[-1] if directories and not re.search(r"\d", directories[-1]) else ""
    return f"{parent}/{re.sub('[0-9]+', '', name)}"


def exception_in(text: str) -> str:
    """The name of the last exception that the text has a line about."""
    names = _EXCEPTION.findall(text)
    return names[-1] if names else ""
