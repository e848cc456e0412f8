"""With a trace, the code says what the bug is: the application's frames, and what was thrown.

Line numbers and the directory of a release play no part, nor what in a message may be input.
"""

import re

from alertd.mailer.kinds.grouping import services, sql, values, words
from alertd.mailer.kinds.grouping.vocabulary import WORDS, words_in
from alertd.text.traces.frames import Frame
from alertd.text.traces.parsing import Thrown, Trace

_LONGEST_MESSAGE = 2_000
# What compilers and bundlers add to names.
_GENERATED = re.compile(
    r"\$\$[\w$/]*|\{closure[^}]*|@anonymous.*|(?<=[$_])\d+|(?<=func)\d+|DisplayClass\d+"
)
_SETTING = re.compile(r"'[A-Z]+(?:_[A-Z]+)+'")
# A parser's words vary with what it was given.
_OF_PARSER = re.compile(
    r"(?i)\S*(?:json|pars|format)|SyntaxError .*JSON"
    r"|\S+ (?:\S+\(\): )?(?:failed to parse|unexpected token)"
)
_NAME = re.compile(r"[A-Za-z_\[][A-Za-z_\[\]./\\:?() -]{0,100}\d?|\w++(?:\\\w++)++")
# The thing that a message complains of, whatever the application calls it.
_SUBJECT = re.compile(
    r"""(?ix) (?: \b(?:no|missing|find|unknown|invalid|constant|without|requires?) | is\ empty: )
      \ (?:an?\ |the\ )? ([a-z_]++) (?![^\s,.:;!)] | [.:]\w)
    | (?<![^\s(]) ([a-z_]++) (?=\ (?:must|should|can(?:'t|not)\ be|is\ required)\b)"""
)
_UNQUOTED_NAMES = re.compile(
    r"""(?x) (?<![\w$./\\-]) (?:
      [\w\\:>-]{1,200}+\(\) | \$[a-z_]\w*+ | (?<!:):[a-z_]{2,}+(?![\w-]) | \w++(?:\\\w++)++
    | (?:(?<=column:\ )|(?<=table:\ )|(?<=constraint\ failed:\ )|(?<=column\ ))[a-z_.]++
    | [\w./-]{1,200}\.(?:html|twig|erb|j2|jinja2?|hbs|ejs)\b
    | [\w.$]++(?=\ is\ not\ (?:a\ function|defined|iterable|a\ constructor)) | E[A-Z]{5,}+\b
    | (?:[A-Z][a-z]{2,}+){2,}+\b )"""
)
_STATEMENT = re.compile(
    r"""(?is)\b(select\s.{1,2000}?\sfrom|insert\sinto|delete\sfrom|update(?=\s\S+\sset))\s[`"]?([\w.]+)"""
)


def shape(trace: Trace) -> str:
    if own := places(trace):
        return "\0".join([what(trace), *own])
    # Then the libraries' frames and the logger's words have to say where it was.
    frames = (_place(frame) for frame in trace.frames if not frame.is_of_platform)
    return "\0".join([what(trace), *dict.fromkeys(frames), words.shape(trace.lead)])


def what(trace: Trace) -> str:
    source = " ".join(frame.source for frame in trace.frames if frame.is_own)
    rest = values.without_addresses(trace.rest[:_LONGEST_MESSAGE])
    said = (part for thrown in trace.thrown for part in _gist(thrown, source))
    codes = words.codes(rest)
    return " ".join(dict.fromkeys([*said, *codes, *services.unreached(rest, codes)]))


def places(trace: Trace) -> list[str]:
    """The application's own frames, the innermost first."""
    return list(dict.fromkeys(_place(frame) for frame in trace.frames if frame.is_own))


def _place(frame: Frame) -> str:
    function, source = (_GENERATED.sub("", each) for each in (frame.function, frame.source))
    return f"{words.short_path(frame.file)} {function} {source}"


def _gist(thrown: Thrown, source: str) -> list[str]:
    text = values.without_addresses(sql.without_values(thrown.message[:_LONGEST_MESSAGE]))
    if thrown.type == "KeyError" and thrown.frames[0].language == "python":
        key, _, notes = text.partition("\n")  # which is input, unless the source spells it out
        is_spelt = key.strip("'") in re.findall(r"""['"](\w+)['"]""", source)
        text = f"key {key}" * bool(is_spelt or _SETTING.fullmatch(key)) + f"\n{notes}"
    whole, table = f"{thrown.type} {text}", ""
    if statement := _STATEMENT.search(text):
        text, table = text[: statement.start()], re.sub(r"\d+", "", statement[2])
    quoted, text = values.quoted_names(text)
    codes = words.codes(f"{thrown.type}: {text}")
    is_of_parser = _OF_PARSER.match(whole)
    first = re.match(r"[A-Z][a-z]+(?= [^A-Z]|:)", text)
    telling = [*filter(WORDS.__contains__, words_in(text)), *map("".join, _SUBJECT.findall(text))]
    return [
        _GENERATED.sub("", thrown.type),
        first[0] if first and (thrown.frames[0].is_own or not is_of_parser) else "",
        *(() if is_of_parser else telling),
        *(name for name in quoted if _NAME.fullmatch(name) and not _is_stock_code(name, text)),
        *_UNQUOTED_NAMES.findall(text),
        *codes,
        *services.unreached(whole, codes),
        table,
    ]


def _is_stock_code(name: str, text: str) -> bool:
    """Such as EUR or SHOE-RED."""
    return bool(re.fullmatch("[A-Z-]+", name)) and "constant" not in text
