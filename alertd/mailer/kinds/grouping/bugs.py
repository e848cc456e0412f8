"""The shape of a message with a stack trace: the application's frames, and what was thrown.

The directory of a release plays no part, nor what in a message may be input. Neither do line
numbers, but where a function with no name has thrown.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from alertd.display import MASK
from alertd.mailer.kinds.grouping import services, values, words
from alertd.mailer.kinds.grouping.vocabulary import WORDS, words_in
from alertd.text.languages import LANGUAGE_NAMED, LANGUAGES, any_of, compiled
from alertd.text.parts import Parts
from alertd.text.traces.exceptions import Thrown
from alertd.text.traces.frames import Frame

_LONGEST_MESSAGE = 2_000
_GENERATED = compiled(any_of(each.generated for each in LANGUAGES))
_SETTING = re.compile(r"'[A-Z]+(?:_[A-Z]+)+'")
# A parser's words vary with what it was given.
_OF_PARSER = re.compile(
    r"(?i)\S*(?:json|yaml|pars|format)|SyntaxError .*JSON"
    r"|\S+ (?:\S+\(\): )?(?:failed to parse|unexpected token)"
)
_NAME = re.compile(r"[A-Za-z_\[][A-Za-z_\[\]./\\:?() -]{0,100}\d?|\w++(?:\\\w++)++")
# The thing that a message complains of, whatever the application calls it.
_SUBJECT = re.compile(
    r"""(?ix) (?: \b(?:no|missing|find|unknown|invalid|constant|without|requires?) | is\ empty: )
      \ (?:an?\ |the\ )? ([a-z_]++) (?![^\s,.:;!)] | [.:]\w)
    | (?<![^\s(]) ([a-z_]++) (?=\ (?:must|should|can(?:'t|not)\ be|is\ required)\b)"""
)
_UNQUOTED_NAMES = compiled(
    rf"""(?<![\w$./\\-]) (?:
      [\w\\:>-]{{1,200}}+\(\)                                   # a call
    | [A-Z][\w\\]{{0,200}}+ (?:(?:::|\#|->)\$?[A-Za-z_]\w*+)++  # a class and its member
    | {any_of(each.names for each in LANGUAGES)}
    | (?:(?<=column:\ )|(?<=table:\ )|(?<=constraint\ failed:\ )|(?<=column\ ))[a-z_.]++
    | [\w./-]{{1,200}}\.(?:html|twig|erb|j2|jinja2?|hbs|ejs)\b  # a template
    | E[A-Z]{{5,}}+\b                                           # such as ENOENT
    | (?:[A-Z][a-z]{{2,}}+){{2,}}+\b )"""
)
_STATEMENT = re.compile(
    r"""(?is)\b(select\s.{1,2000}?\sfrom|insert\sinto|delete\sfrom|update(?=\s\S+\sset))\s[`"]?([\w.]+)"""
)


def shape(parts: Parts) -> str:
    """The text that a trace has in common with all the others of its bug."""
    if own := where(parts):
        return "\0".join([what(parts), *own])
    # Then the libraries' frames and the logger's words have to say where it was. The route does
    # not, since what fails before it reaches the application's code fails on every route.
    frames = (_place(frame) for frame in parts.frames if not frame.is_of_platform)
    said = words.shape(parts.before, heeds_routes=False)
    return "\0".join([what(parts), *dict.fromkeys(frames), said])


def what(parts: Parts) -> str:
    """The types and codes of a trace's exceptions, and the words that tell them from others."""
    frames = [frame for frame in parts.frames if frame.is_own] or parts.frames
    source = " ".join(frame.source for frame in frames)
    after = values.without_addresses(parts.after[:_LONGEST_MESSAGE])
    said = (word for thrown in parts.thrown for word in _words_of_exception(thrown, source))
    codes = words.codes(after)
    return " ".join(dict.fromkeys([*said, *codes, *services.unreached(after, codes)]))


def where(parts: Parts) -> list[str]:
    """The application's frames in a trace, and the positions of those that have no name.

    Empty if it has only libraries' frames.
    """
    positions = dict.fromkeys(filter(None, _anonymous_positions(parts.frames)))
    return [*places(parts), *positions]


def places(parts: Parts) -> list[str]:
    """The application's frames in a trace, without line numbers, the innermost first."""
    return list(dict.fromkeys(_place(frame) for frame in parts.frames if frame.is_own))


def place_of(frame: Frame) -> str:
    """A frame's file and function, with its line if the function has no name."""
    return f"{_place(frame)} {frame.line}" if frame.is_anonymous else _place(frame)


def _place(frame: Frame) -> str:
    return _place_without_line(frame.language, frame.file, frame.function, frame.source)


@lru_cache(maxsize=2_000)
def _place_without_line(language: str, file: str, function: str, source: str) -> str:
    generated = compiled(LANGUAGE_NAMED[language].generated)
    return f"{words.short_path(file)} {generated.sub('', function)} {generated.sub('', source)}"


def _anonymous_positions(frames: Sequence[Frame]) -> Iterator[str]:
    """The lines and columns that tell apart functions with no name, such as Express's handlers.

    Only a line is sure to differ, but it moves with a deploy. So it counts only for the function
    that has thrown. Of those that have called it, the column does, which stays when lines move.
    """
    has_place = False
    for number, frame in enumerate(frames):
        if not frame.is_own or frame.makes_exception:
            continue
        if _is_error_handler(frame, frames[number + 1 : number + 2]):
            continue
        if frame.is_anonymous:
            yield frame.column
        if not has_place and not _is_callback(frame, frames[number + 1 : number + 3]):
            has_place = True
            if frame.is_anonymous:
                yield frame.line


def _is_error_handler(frame: Frame, callers: Sequence[Frame]) -> bool:
    """Whether a frame is of the closure by which PHP makes an exception of a warning.

    It is given the line of the warning, which its caller has too.
    """
    return frame.is_anonymous and any(
        (each.file, each.line, each.column) == (frame.file, frame.line, "")
        and not each.is_anonymous
        for each in callers
        if each.record.names_what_is_called
    )


def _is_callback(frame: Frame, callers: Sequence[Frame]) -> bool:
    """Whether a frame is of a function with no name that was handed to a built-in like `map`."""
    if not frame.is_anonymous or len(callers) < 2:
        return False
    return callers[0].is_of_platform and callers[1].is_own


def _words_of_exception(thrown: Thrown, source: str) -> list[str]:
    """The words that tell an exception from others. `source` is the code of its frames' lines."""
    message, key = thrown.message[:_LONGEST_MESSAGE], ""
    innermost = thrown.frames[0] if thrown.frames else None
    if innermost and thrown.type and thrown.type == innermost.record.missing_key:
        key, _, message = message.partition("\n")
    is_own = bool(innermost and innermost.is_own)
    telling = _telling_words(thrown.type, message, is_raised_by_own=is_own)
    return [*telling, key] if key and _is_of_the_code(key, source) else [*telling]


@lru_cache(maxsize=200)  # learning a template changes the frames far more often than the message
def _telling_words(type_: str, message: str, *, is_raised_by_own: bool) -> tuple[str, ...]:
    """An exception's type, and the codes, names and words of its message that are no input."""
    text = values.without_addresses(message.replace(MASK, values.VALUE))
    whole, table = f"{type_} {text}", ""
    if statement := _STATEMENT.search(text):
        text, table = text[: statement.start()], re.sub(r"\d+", "", statement[2])
    quoted, text = values.quoted_names(text)
    codes = words.codes(f"{type_}: {text}")
    is_of_parser = _OF_PARSER.match(whole)
    first = re.match(r"[A-Z][a-z]+(?= [^A-Z]|:)", text)
    telling = [*filter(WORDS.__contains__, words_in(text)), *map("".join, _SUBJECT.findall(text))]
    return (
        _GENERATED.sub("", type_),
        first[0] if first and (is_raised_by_own or not is_of_parser) else "",
        *(() if is_of_parser else telling),
        *(name for name in quoted if _NAME.fullmatch(name) and not _is_stock_code(name, text)),
        *_UNQUOTED_NAMES.findall(text),
        *codes,
        *services.unreached(whole, codes),
        table,
    )


def _is_of_the_code(key: str, source: str) -> bool:
    """Whether a quoted key is a setting's or is spelt out in the source. Any other is input."""
    is_spelt = key.strip("'") in re.findall(r"""['"](\w+)['"]""", source)
    return is_spelt or bool(_SETTING.fullmatch(key))


def _is_stock_code(name: str, text: str) -> bool:
    """Whether a name quoted in a text is a code such as EUR or SHOE-RED, and not a constant."""
    return bool(re.fullmatch("[A-Z-]+", name)) and "constant" not in text
