"""The record that says how one programming language prints its stack traces."""

from dataclasses import dataclass

NEVER = "(?!)"


@dataclass(frozen=True, eq=False, kw_only=True)
class Language:
    """How one language prints its traces. Patterns are verbose, and match at a line's start."""

    name: str
    samples: tuple[str, ...]  # whole traces. The tests hold that each is one entry, with frames

    # Each finds a frame, in the groups `file`, `line` and `function`.
    frames: tuple[str, ...]
    crash: str = NEVER  # the first line of what a program prints as it dies, past any logger
    opening: str = NEVER  # the first line of a trace that may belong to the entry before
    exception: str = NEVER  # a line that names an exception
    cause: str = NEVER  # a line after which a further trace belongs to the same entry
    within: str = NEVER  # the other lines of a trace, beside those that are empty or indented

    call: str = NEVER  # is found anywhere in a line, just before the "(" of a call's arguments
    variable: str = NEVER  # a line that shows a local variable, as far as where its value begins

    ends_with_exception: bool = False  # its exception comes after the frames, not before them
    is_logged_at_any_level: bool = False  # its loggers add traces to calm entries too

    library_files: str = NEVER  # is found in the path of a library's file
    library_functions: str = NEVER  # matches the start of a library's function
    platform_functions: str = NEVER  # and that of one of the language's own
