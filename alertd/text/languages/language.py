"""The record that says how one programming language prints its stack traces."""

from collections.abc import Mapping
from dataclasses import dataclass

NEVER = "(?!)"


@dataclass(frozen=True, eq=False, kw_only=True)
class Language:
    """How one language prints its traces.

    Patterns are verbose, and `^` and `$` are the ends of a line. One that "is found" may stand
    anywhere. The others match at the start of a line or a name.
    """

    name: str
    samples: Mapping[str, str]  # whole entries, each with its title. They are the record's tests
    extensions: tuple[str, ...]  # of its source files

    # Which lines make up a trace.
    frames: tuple[str, ...]  # with the groups `file`, `line`, `column` and `function` that it has
    crash: str = NEVER  # the first line of what a program prints as it dies, past any logger
    opening: str = NEVER  # the first line of a trace that may belong to the entry before
    exception: str = NEVER  # a line that names an exception
    cause: str = NEVER  # a line after which a further trace belongs to the same entry
    within: str = NEVER  # the other lines of a trace, beside those that are empty or indented
    ends_with_exception: bool = False  # its exception comes after the frames, not before them
    is_logged_at_any_level: bool = False  # its loggers add traces to calm entries too

    # How its frames are read.
    before_frame: str = NEVER  # a line that has the `function` of the frame beneath it
    after_frame: str = NEVER  # a line with more groups of the frame above it, or with its `source`
    marks: str = NEVER  # a line beneath a frame that only points at its source
    margin: str = NEVER  # what stands before each line of a nested trace
    filler: str = NEVER  # a line that says nothing of this one failure, after its indentation
    between: str = NEVER  # a line at which an exception's message has ended
    thread: str = NEVER  # filler that begins a thread's stack. Only the first thread has failed
    is_outermost_first: bool = False
    names_what_is_called: bool = False  # at a frame's place, rather than the function it is in
    call: str = NEVER  # is found anywhere in a line, just before the "(" of a call's arguments
    variable: str = NEVER  # a line that shows a local variable, as far as where its value begins

    # How its exceptions are read. Their usual form, "Type: message", needs no pattern.
    announcement: str = NEVER  # words after which any name is an exception's
    headings: tuple[str, ...] = ()  # each is found with a `type`, and a `message` unless it follows
    wrapper: str = NEVER  # begins an exception that the one before has caused
    # Each is found in a message, with the groups of a frame. Its `type` and `message` stay there.
    places: tuple[str, ...] = ()
    templates: tuple[str, ...] = ()  # likewise, for the template that was being rendered

    # Whose code a frame is.
    library_files: str = NEVER  # is found in the path of a library's file
    library_functions: str = NEVER  # matches the start of a library's function
    platform_functions: str = NEVER  # and that of one of the language's own

    # What names and messages mean for kinds and titles.
    generated: str = NEVER  # is found in a name, where a compiler has added to it
    build_hash: str = NEVER  # is found in a path, where each build writes something else
    compiled: str = NEVER  # is found in a function's name. A title shows only its groups
    top_level: str = NEVER  # the whole name of what is no function, which a title leaves out
    anonymous: str = NEVER  # the whole name of a function that only its place tells from others
    names: str = NEVER  # is found in a message: a name from the code that is not quoted
    before_name: str = NEVER  # is found before such a name, whatever digits that has
    quoted_input: str = NEVER  # is found in a message: the value that a built-in has refused
    boilerplate: str = NEVER  # is found in a message, and left out of its title
    missing_key: str = ""  # the exception whose whole message is a key, which may be input
