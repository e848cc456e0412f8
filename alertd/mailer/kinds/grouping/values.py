"""Leaving out what people type or are called: addresses, file names, quoted input and names."""

import re

from alertd.mailer.kinds.grouping.vocabulary import FAULTS, WORDS, words_in

VALUE = "0"

EMAIL = r"[\w.+-]{1,64}+@[\w-]{1,63}+(?:\.[\w-]{1,63}+)++(?<!\.service)"
_EXTENSIONS = (
    "pdf|csv|tsv|txt|xlsx?|docx?|pptx?|od[st]|rtf|jpe?g|png|gif|webp|heic|tiff?|bmp|svg|avif"
    "|mp[34]|mov|avi|wav|zip|tar|gz|rar|7z|eml|ics|dat|tmp|bin"
)
FILE_NAME = rf"[\w./-]{{1,300}}\.(?i:{_EXTENSIONS})(?![\w/-]|\.\w)"
# Of a URL, the host stays for `services`.
_ADDRESSES = re.compile(
    rf"""(?<![\w.+/-])(?:(\w++://)(?:[^\s/@]*+@)?([\w.:\[\]-]*+)"""
    rf"""(?:[^\s"'<>]|(?<=\w)'(?=\w))*+|{EMAIL}|{FILE_NAME})"""
)
# The words of a file's name that come before its last space, where a noun has announced it.
_SPACED_FILE_NAME = re.compile(
    rf"""(?x) \b(file|upload|image|photo|attachment|document|list)
    (?:\ (?!(?:of|for|from|to|in|at|as|on|by|with|and|is|was|not|\w+ed)\b)[\w-]{{1,30}}+){{1,2}}
    \ (?:{FILE_NAME}|\(\d+\)\.\w+)"""
)

# A quote after a letter is an apostrophe.
_QUOTED = re.compile(
    r"""(?<![\w'"])(?:b?'(?P<single>(?:[^'\n]|'(?=\w)){0,500}+)'|"(?P<double>[^"\n]{0,500}+)")(?!\w)"""
    r"""|[“„«‘](?P<curly>[^“”«»‘’\n]{0,500}+)[”“»’]|`(?P<back>[^`'\n]{0,200}+)[`']"""
)
_BEFORE_NAME = re.compile(
    r"""(?ix) \b(?: attribute|column|table|relation|constraint|index|method|function|property
    |reading|setting|named|module|view|template|class|variable|argument|parameter|field|route|type
    |job|task|queue|command|service|database|role|driver|channel|plugin|option|package|library
    |KeyError|violates|msg|message|error|err|reason|status|code|state|step|event|action|handler
    |because|invoke|failed|load|constant|(?<!given\ )key|(?:\A|Error:\ |import\ )name
    )["']?[\s:=(]{0,3}$"""
)
# What a person has written is input, whatever words it has.
_BEFORE_WRITING = re.compile(
    r"(?i)\b(?:wrote|typed|entered|asked|search(?:ed|ing)? for|comment|review|subject)[ :=]{1,2}$"
)
_CODE_LIKE = re.compile(
    r"(?:[A-Z][a-z]+){2,}|[a-z]{3,}(?:[A-Z][a-z]{2,})+|[a-z]{2,}(?:_[a-z]{2,})+|[A-Z]+(?:_[A-Z]+)+"
    r"|E[A-Z]{4,}|\w+(?:(?:\\|::|->)\w+)+|(?:GET|POST|PUT|PATCH|DELETE|HEAD) .*"
)

_UPPER = "A-ZÀ-ÖØ-ÞĀĆČĐĞİŁŃŐŘŚŞŠŽŹŻΑ-ΩА-Я"
_CAPITALISED = (
    rf"(?:[OD]['’]|Ma?c)?[{_UPPER}][^\W\d_{_UPPER}]++(?:-[^\W\d_]++)?(?![\w(]|\.\w|::|\\)"
)
_PARTICLE = r"(?:(?:van|von|de[nrl]?|d[aiu]|dos|l[ae]|bin|al|[A-Z]\.) )"
_ITEM = rf"(?:{_CAPITALISED}|\d++[a-z]?\b)"
# A name, and any postal address around it.
_NAMES = re.compile(rf"(?<![\w.\\/-]){_ITEM}(?:,? {_PARTICLE}{{0,2}}{_ITEM}){{1,12}}")
_TWO_NAMES = re.compile(rf"{_CAPITALISED} {_PARTICLE}{{0,2}}{_CAPITALISED}")
_BEFORE_SERVICE = re.compile(r"(?:reach|(?:connect\w*|call|request) to|sync with) $")
_AFTER_SERVICE = re.compile(
    r" (?:is down|is un|(?:has )?failed(?! to)|(?:has )?timed out|re(?:turn|spond)"
    r"|(?:import|export|sync|job|task|feed|queue|service|worker|backup|API)\b)"
)
_PERSON = re.compile(
    rf"\b((?i:user|customer|member|employee|patient|student|guest|author|recipient)) {_CAPITALISED}"
)


def without_addresses(text: str) -> str:
    """A text with VALUE for its e-mail addresses and file names, and only the hosts of its URLs."""
    text = _SPACED_FILE_NAME.sub(rf"\1 {VALUE}", text)
    return _ADDRESSES.sub(lambda found: f"{found[1]}{found[2]}" if found[1] else VALUE, text)


def without_input(text: str) -> str:
    """A text with VALUE for each quotation that is no name from the code and names no fault."""

    def keep_or_not(found: re.Match[str]) -> str:
        if _BEFORE_WRITING.search(text, max(found.start() - 16, 0), found.start()):
            return VALUE
        inner = found[found.lastgroup or 0]
        is_key = text.startswith((":", " =>"), found.end()) and text[found.start() - 1] in "{,"
        is_kept = (
            is_key
            or len(found[0]) == len(text)
            or _is_named(text, found)
            or _CODE_LIKE.fullmatch(inner)
            or (inner != "null" and not FAULTS.isdisjoint(words_in(inner)))
        )
        return found[0] if is_kept else VALUE

    return _QUOTED.sub(keep_or_not, text)


def quoted_names(text: str) -> tuple[list[str], str]:
    """The names from the code that a text quotes, and the text with VALUE for every quotation."""
    names = [
        found[found.lastgroup or 0] for found in _QUOTED.finditer(text) if _is_named(text, found)
    ]
    return names, _QUOTED.sub(VALUE, text)


def without_names(text: str) -> str:
    """A text with VALUE for people's names and postal addresses."""

    def keep_or_not(found: re.Match[str]) -> str:
        words = found[0].split(" ")
        known = [number for number, word in enumerate(words) if word.lower().strip(",") in WORDS]
        is_service = _AFTER_SERVICE.match(text, found.end()) or _BEFORE_SERVICE.search(
            text, max(found.start() - 16, 0), found.start()
        )
        if is_service or (known and known != [0]):
            return found[0]
        rest = " ".join(words[len(known) :])
        return " ".join([*words[: len(known)], VALUE]) if _TWO_NAMES.search(rest) else found[0]

    text = _NAMES.sub(keep_or_not, text)
    return _PERSON.sub(
        lambda m: m[0] if m[0].split()[1].lower() in WORDS else f"{m[1]} {VALUE}", text
    )


def _is_named(text: str, quoted: re.Match[str]) -> bool:
    return bool(_BEFORE_NAME.search(text, max(quoted.start() - 16, 0), quoted.start()))
