"""The values in dumped arrays and objects that have brackets, quotes and commas.

That is JSON, Python's repr, Ruby's and Node's inspect, PHP's var_export, Java's toString, Go's %+v
and their like. A dump may be cut off anywhere, so this reads tokens and never rejects any.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from alertd.display import MASK
from alertd.text.values import keys
from alertd.text.values.trace_lines import LINE_BREAK, begins_trace, end_before_trace, is_source

_IN_KEY = r"""(?:[^"'\\\n]|\\{1,4}[\w/]){0,100}+"""
_QUOTED_KEY = rf"""(?:b?"{_IN_KEY}"|b?'{_IN_KEY}'|\\"{_IN_KEY}\\")"""
_SPACE = r"(?:\s|\\n){0,200}+"
_PAIR = r"""[(\[]\s{0,99}+b?["'](?P<first>:?[A-Za-z][\w-]{0,60}+)["'],\s{0,99}+"""
_RUBY_CLASS = r"(?:(?:(?:struct|data)[ ])?[A-Z][\w:]{0,200}+|struct|data)"
# A dump's opening bracket with its first key.
_START = re.compile(
    rf"""(?x) [{{\[(<] (?:
        (?<!<) {_SPACE} (?:{_QUOTED_KEY}|:?\w{{1,60}}+) \ ?=>        # array ('a' => 1), {{:a=>1}}
      | (?<=\{{) {_SPACE} (?: {_QUOTED_KEY} \ ?:                     # {{"a": 1}}
          | \[?[\w$-]{{1,60}}+\]?:[\ '"]                             # {{ a: 1 }}
          | [A-Z]\w{{0,60}}+:(?!:) | [A-Za-z_][\w.-]{{0,60}}+\ ?= )  # {{A:1}}, {{a=1}}
      | (?<=map\[) [\w-]{{1,60}}+: | (?<=\[) [\w-]{{1,60}}+:"        # map[a:1], [a:"b"]
      | (?<=[\[(]) {_SPACE} {_PAIR} b?["']                           # [('a', 'b')]
      | (?<=\w\() [a-z_]\w{{0,60}}+=(?!=)                            # User(a=1)
      | (?<=\#<) {_RUBY_CLASS} \ @?\w{{1,60}}+(?:=|:\ )                # #<User a: 1>
    )"""
)
_OPENING = re.compile(rf"(?x) [{{\[(] | (?:\#<|(?<=\#)<){_RUBY_CLASS}")
_CLOSING = {"{": "}", "[": "]", "(": ")", "<": ">", "#": ">"}
_PAIR_OPENING = re.compile(rf"""{_PAIR}(?=(?:b?'[^'\n]*+'|b?"[^"\n]*+"|[\w*]++)\s*+[)\]])""")
_BETWEEN = re.compile(r"(?:[ \t,;+]|\\[nrt])++")
# A key with its separator, in quotes or bare: `"name":`, `:name =>` or `name=`
_KEY = re.compile(
    rf"""(?x) (?P<quoted>{_QUOTED_KEY}) \ ?(?::|=>)
    | \[?[:@]?(?P<bare>[\w$][\w$.-]{{0,60}}+)(?:\(\w{{1,60}}\))?\]? (?:\ ?=>?|:(?!:|//))"""
)
# A quoted value. It is `escaped` within a string of JSON, as \"Kim\" is, or else `closed`.
# One that is never closed is `open`, and ends with its line.
_STRING = re.compile(
    r"""(?sx) \\" (?P<escaped>(?:[^\\\n]|\\\\\\.|\\[^"])*+) (?:\\")?
    | b? (?P<quote>["'`]) (?: (?P<closed>(?:(?!(?P=quote))[^\\]|\\.)*+) (?P=quote)
                            | (?P<open>[^\n]*+) )"""
)
# The name before the bracket of an object or a call, as in Decimal('1.5') and User { a: 1 }.
_CLASS = re.compile(
    r"""(?x) (?:<ref\ \*\d{1,3}>\ |\(object\)\ )? [%&\\]? (?:
        (?:[A-Z][a-z]|[A-Z]{2}|[a-z]{2,20}+\.|array|map|datetime) [A-Za-z_.:\\]{0,200}+ \ ? )?
    (?=[{\[(])"""
)
# A value without quotes, such as Kim Lee in {name=Kim Lee, age=5}. The next key ends it too, since
# Go and Ruby may put no comma before that.
_BARE = re.compile(
    r"""(?x) <[^<>{}'"\n]{0,200}+>    # as Python shows an object
    | .(?: [^\s,{}\[\]()>\\"] | \\(?![nr"]) | >(?=\w)
    | \ ++(?![{}\[\]()>,\n"']|@?[A-Za-z_][\w-]{0,60}+[:=]|\Z) )*+"""
)
_CONSTANT = re.compile(keys.CONSTANTS)
_LINE = re.compile(r"[^\n]*?(?=\ \{$|,?$)", re.MULTILINE)
_GOES_ON = re.compile(r"""[\s"'{}\[\]()]|[\w-]{1,60}+(?::\ ['"\d\[{]|\ ?=)""")
_LINE_BREAK = re.compile(rf"(?P<line_break>{LINE_BREAK})")
_BEFORE_OUTER_LINE = re.compile(r"\n(?! {5})")  # Node indents the frames of a nested error further
_OF_VALIDATION = re.compile(r"(?i)validat|errors")
_DEEPEST = 3  # dumps within the message of a dump


class _Bracket(NamedTuple):
    """A bracket of a dump that has been opened and not yet closed."""

    closing: str
    key: str  # of the items in it that have none of their own


def hidden(text: str, depth: int = 0) -> str:
    """The text with the values in its dumped arrays and objects masked.

    `depth` counts the dumps that the text is itself inside.
    """
    if depth > _DEEPEST:
        return MASK if _START.search(text) else text
    parts, done = [], 0
    for dump in _dumps(text, depth):
        parts += [text[done : dump.start], dump.without_values]
        done = dump.position
    return "".join(parts) + text[done:]


def ends_in_dump(text: str) -> bool:
    """Whether a text ends in the middle of a dumped array or object."""
    end = len(text.rstrip())
    return any(dump.is_open and dump.position >= end for dump in _dumps(text, 0))


def after_dump(text: str) -> str:
    """The rest of a text that begins in the middle of a dump, from where that dump has ended."""
    for line_break in _BEFORE_OUTER_LINE.finditer(text):
        if begins_trace(text, line_break.end()) or not _GOES_ON.match(text, line_break.end()):
            return text[line_break.start() :]
    return ""


def _dumps(text: str, depth: int) -> Iterator["_Dump"]:
    """Each dump in a text, already read. Those in a trace's lines of source code are left out."""
    ahead = 0
    while found := _START.search(text, ahead):
        ahead = found.end()
        if not is_source(text, found.start()):
            dump = _Dump(text, found.start(), depth)
            dump.read()
            ahead = dump.position
            yield dump


class _Dump:
    """The reader of one dumped array or object, which makes a copy with the values masked.

    It reads from the opening bracket to the one that closes it.
    """

    def __init__(self, text: str, start: int, depth: int) -> None:
        self.start = self.position = start
        self._text = text
        self._depth = depth
        self._parts: list[str] = []
        self._open: list[_Bracket] = []
        self._key: str | None = None  # whose value comes next
        self._has_ended = False
        self._is_of_validation = bool(_OF_VALIDATION.search(text, max(start - 80, 0), start + 120))

    @property
    def is_open(self) -> bool:
        """Whether a bracket of the dump has not been closed."""
        return bool(self._open)

    @property
    def without_values(self) -> str:
        """The text of the dump as far as it has been read, with its values masked."""
        return "".join(self._parts)

    def read(self) -> None:
        self._read_opening()
        while self._open and not self._has_ended and self.position < len(self._text):
            if between := self._match(_BETWEEN):
                self._keep(between.end())
            elif self._text[self.position] == "\n":
                self._read_line_break()
            elif not (self._read_closing() or self._read_key() or self._read_opening()):
                self._read_value()

    def _read_line_break(self) -> None:
        """Reads a line break, or ends the dump there if the next line is no part of it."""
        start = self.position + 1
        is_of_trace = begins_trace(self._text, start)
        if is_of_trace and self._text.startswith(" ", start):  # of an error that Node has nested
            self._keep(start)
            self._keep_line()
        elif is_of_trace or not _GOES_ON.match(self._text, start):
            self._has_ended = True
        else:
            self._keep(start)

    def _read_key(self) -> bool:
        """Reads a key, if one is next. Returns whether it did."""
        if self._key is not None or not (key := self._match(_KEY)):
            return False
        name = key["bare"] or key["quoted"].removeprefix("b").strip("\\\"'")
        self._key = self._open[-1].key if name.isdigit() and self._open else name
        self._keep(key.end())
        return True

    def _read_closing(self) -> bool:
        """Reads a closing bracket, if one is next, and returns whether it did.

        A bracket that fits no opening may be part of a value, and closes nothing.
        """
        character = self._text[self.position]
        if character not in "}])>":
            return False
        if character in (bracket.closing for bracket in self._open[-2:]):
            while self._open.pop().closing != character:
                pass
            self._key = None
        self._keep(self.position + 1)
        return True

    def _read_opening(self) -> bool:
        """Reads an opening bracket with any class name before it. Returns whether one was next."""
        is_item = self._key is None and bool(self._open)
        pair = self._match(_PAIR_OPENING) if is_item else None
        if pair and keys.is_name(pair["first"]):
            self._open.append(_Bracket(_CLOSING[pair[0][0]], pair["first"]))
            self._keep(pair.end())
            return True
        if name := self._match(_CLASS):
            self._keep(name.end())
        if not (opening := self._match(_OPENING)):
            return False
        key = self._take_key()
        if name and name[0].endswith("Error"):
            key = "error"
        self._open.append(_Bracket(_CLOSING[opening[0][0]], key))
        self._keep(opening.end())
        return True

    def _read_value(self) -> None:
        """Reads one value, and masks it unless it may be shown under its key."""
        is_item = self._key is None
        key = self._take_key()
        if string := self._match(_STRING):
            self._read_string(string, key, is_item=is_item)
        elif begins_trace(self._text, self.position):  # as in "cause: TypeError: no price"
            self._keep_line()
        else:
            bare = self._match(_BARE)
            assert bare
            stays = _CONSTANT.fullmatch(bare[0]) or keys.stays(key, bare[0])
            self._parts.append(bare[0] if stays else MASK)
            self.position = bare.end()

    def _read_string(self, string: re.Match[str], key: str, *, is_item: bool) -> None:
        """Reads a quoted value, and masks it unless its key or its wording lets it stay."""
        group = string.lastgroup or 0
        value, start = string[group], string.start(group)
        is_message = is_item and self._is_of_validation and keys.is_sentence(value)
        self._keep(start)
        if is_message or keys.stays(key, value):
            self._parts.append(hidden(value, self._depth + 1))
        else:
            self._parts.append(MASK)
            # A string that was cut off seems to run on, to some quote in the trace after it.
            end = end_before_trace(_LINE_BREAK, value, 0) if "\n" in value else len(value)
            if end < len(value):
                self.position, self._has_ended = start + end, True
                return
        self.position = start + len(value)
        self._keep(string.end())

    def _take_key(self) -> str:
        """The key of the next value, which is used up. An item of a list has the list's key."""
        key, self._key = self._key, None
        if key is not None:
            return key
        return self._open[-1].key if self._open else ""

    def _keep_line(self) -> None:
        """Copies the rest of the line to the result, with any dumps in it masked."""
        line = self._match(_LINE)
        assert line
        self._parts.append(hidden(line[0], self._depth + 1))
        self.position = line.end()

    def _match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.match(self._text, self.position)

    def _keep(self, end: int) -> None:
        """Copies the text up to the offset `end` to the result as it is."""
        self._parts.append(self._text[self.position : end])
        self.position = end
