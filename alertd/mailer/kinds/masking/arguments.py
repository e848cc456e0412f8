"""The text values among a frame's arguments and a statement's parameters."""

import re

from alertd.display import MASK
from alertd.mailer.kinds.masking.names import QUOTED

_CALL = re.compile(
    r"""(?x)
    (?: (?:->|::(?![A-Z]))[\w\\{}]{1,200}+ | _connect | \}               # a method, or a closure
      | (?:\(\d{1,9}\)|function\]):\ (?!include|require)[\w\\:]{1,200}+  # PHP
      | PHP\ {1,9}\d{1,4}\.\ (?!include|require)[\w\\:]{1,200}+          # Xdebug
      | \.(?:exs?|erl):\d{1,9}:\ [\w.:?!]{1,200}+                        # Elixir
    )\("""
)
# PHP escapes no quote within an argument, so one ends only where the next can begin.
_NEXT = r"""(?:,\ (?:['"\d$%{\[:-]|(?:Array|Object|NULL|true|false|nil|Resource)\b|\w{1,60}:\ )
    |[)\]}](?![^\s\\",)\]}])|\ =>)"""
_STRING = "|".join(rf"{quote}.*?(?:{quote}(?={_NEXT})|$)" for quote in "'\"")
_TEXT = re.compile(f"(?mx){_STRING}")
_ARGUMENTS = re.compile(rf"""(?mx)(?:{_STRING}|[^'"()\n]|\([^'"()\n]*\))*""")

_PARAMETERS = re.compile(
    r"""(?ix) \b(?:param(?:eter)?s|bind(?:ing)?s|(?:kw)?args) (?:\\?["'])?
    (?:\ ?(?::|=>?)\ ?(?=[\[({])|\ (?=[\[{]))"""
)
_PART = re.compile(rf"(?<!\w)(?:{QUOTED.pattern})(?P<is_name> ?(?::|=>))?|[\[\](){{}}]", re.DOTALL)
# Lists that are not bracketed. The first group stays, and the rest is a value.
_LISTED = re.compile(
    r"""(?mx)
    (\[\\?"\w{1,99}\\?",\ )(?=\\?") (?:[^\]\n]|(?<!")\])*+    # Rails
    | (\$\d{1,5}\ =\ )(?!'-?\d{1,12}')'(?:[^']|'')*+'?        # PostgreSQL
    | (\[:\w{1,99}\]\ =>\ )(?!-?[\d.]*$)[^\n]*                # Drupal
    | (binding\ parameter\ [\[(][^\n]{0,60}?\ <?-\ )(?!\[(?:-?[\d.]*|null)\])[^\n]*  # Hibernate
    | (==>\ Parameters:\ |^params:\ )[^\n]*                   # MyBatis and Drizzle
    """
)


def mask(text: str) -> str:
    text = _LISTED.sub(lambda match: f"{match[match.lastindex or 0]}{MASK}", text)
    return _mask_parameters(_mask_calls(text))


def _mask_calls(text: str) -> str:
    parts, done = [], 0
    while call := _CALL.search(text, done):
        given = _ARGUMENTS.match(text, call.end())
        assert given
        parts += [text[done : call.end()], _TEXT.sub(_in_its_quotes, given[0])]
        done = given.end()
    return "".join(parts) + text[done:]


def _in_its_quotes(string: re.Match[str]) -> str:
    quote = string[0].lstrip("b\\")[0]
    return f"{quote}{MASK}{quote}"


def _mask_parameters(text: str) -> str:
    parts, done = [], 0
    while label := _PARAMETERS.search(text, done):
        parts.append(text[done : label.end()])
        done, depth = label.end(), 0
        for part in _PART.finditer(text, done):
            depth += (part[0] in "[({") - (part[0] in "])}")
            is_value = len(part[0]) > 1 and not part["is_name"]
            parts += [text[done : part.start()], _in_its_quotes(part) if is_value else part[0]]
            done = part.end()
            if not depth:
                break
    return "".join(parts) + text[done:]
