"""One frame of a stack trace, in any language."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

Language = Literal["python", "php", "go", "other"]

_NAME = r"[^\s()]{1,500}+"
_FORMS: dict[str, Language] = {
    r'\s*File "(?P<file>[^"]{1,500})", line (?P<line>\d+)(?:, in (?P<function>.*))?': "python",
    # "#0 /app/Pay.php(12): Gateway->charge()", which names what is called there.
    r"(?:PHP )?\s*#\d+ (?:(?P<file>[^(]{1,500}+)\((?P<line>\d+)\)(?:: |$)"
    r"|\[internal function\]: |(?=\{main\}))(?P<function>[^(]*)": "php",
    # Xdebug: "PHP   2. Gateway->charge() /app/Pay.php:12"
    r"PHP +\d+\. (?P<function>[^(]{1,500}+)\(.*\) (?P<file>\S{1,500}):(?P<line>\d+)$": "other",
    # Ruby: "from /app/pay.rb:12:in `charge'"
    r"\s*(?:\[[^\]\s]{1,100}\] +){0,5}(?:from )?"  # after Rails's tags
    r"(?P<file>(?:\S+ \([\d.]+\) )?<?[^\s:]{1,500}+(?::\w+>)?):(?P<line>\d+)"
    r":in [`'](?P<function>[^']*)'$": "other",
    # Java and JavaScript: "at shop.Pay.charge(Pay.java:12)", "at new Pay (/app/pay.js:12:3)"
    rf"\s+at (?:async |new )?(?P<function>{_NAME})(?: \[as {_NAME})? ?\((?P<file>[^()]{{1,500}}?"
    r"(?=:\d)|Native Method|Unknown Source|<\w+>|index \d+)(?::(?P<line>\d+))?[:\d]*\)": "other",
    r"\s+at (?:async )?(?P<file>[^\s()]{1,500}?):(?P<line>\d+)(?::\d+)?(?: \{)?$": "other",
    r"(?P<function>[\w$./<]{0,200}+)@(?P<file>\w+://\S{1,500}?):(?P<line>\d+):\d+$": "other",
    # .NET, whose words are in the system's language: "bei Shop.Pay.Charge() in Pay.cs:Zeile 12."
    r"\s+(?!return|raise|await|throw)\w{1,10} (?P<function>(?=[A-Z]\w*[.`+])[^\s()]{3,500}+) ?"
    r"\([^()]*\)"
    r"(?:(?: \[\w+\])? \w+ (?P<file>.{1,500}):(?:\w+ )?(?P<line>\d+)\.?)?\s*$": "other",
    # Elixir: "(shop 0.1.0) lib/pay.ex:12: Shop.Pay.charge/1"
    r"\s+(?:\([^()]{1,80}\) )?(?P<file>[^\s:]{1,500}\.(?:exs?|erl)):(?P<line>\d+): "
    r"(?P<function>[^(]*)": "other",
    # Go, which has the function on the line before.
    r"\s+(?P<file>\S{1,500}\.(?:go|s)):(?P<line>\d+)(?: \+0x\w+)?$": "go",
}
_PATTERNS = [(re.compile(form), language) for form, language in _FORMS.items()]
_LIBRARY_FILE = re.compile(
    r"(?:site|dist)-packages|/lib/python\d|^<|/vendor/|^vendor/|/gems/|/lib/ruby/|^\S+ \([\d.]+\) "
    r"|node_modules|^node:|^internal/|^/usr/share/(?:php|nodejs|pear)/|^index \d"
    r"|/wp-(?:includes|admin)/|/wp-(?:settings|load|blog-header)\.php|/pkg/mod/|/go[\d.-]*/src/"
)
_PLATFORM = re.compile(r"(?:[\w.@-]*/+)?(?:java|javax|jakarta|jdk|sun|kotlinx?|scala|System)\.")
_LIBRARY_CLASS = re.compile(
    r"(?:[\w.@-]*/+)?(?:Microsoft|Newtonsoft|Npgsql|reactor|okhttp3|feign|akka|ch\.qos"
    r"|org\.(?:springframework|apache|hibernate|postgresql|mariadb|h2|eclipse|jboss|glassfish|jooq)"
    r"|com\.(?:sun|google|fasterxml|zaxxer|mysql)|io\.(?:netty|undertow|micrometer|grpc))\."
)


class Frame(NamedTuple):
    file: str = ""
    line: str = ""
    function: str = ""  # that the line is in
    source: str = ""  # what the line says or calls, if the trace has that
    language: Language = "other"

    @property
    def is_own(self) -> bool:
        """Whether it is the application's, rather than a library's."""
        return _is_own(self.file, self.function if self.language == "other" else "")

    @property
    def is_of_platform(self) -> bool:
        return bool(_PLATFORM.match(self.function))


def frame_in(line: str) -> Frame | None:
    for pattern, language in _PATTERNS:
        if found := pattern.match(line):
            file, function = found["file"] or "", found.groupdict().get("function") or ""
            return Frame(file, found["line"] or "", function.strip(), "", language)
    return None


@lru_cache(maxsize=2_000)
def _is_own(file: str, function: str) -> bool:
    is_library = _LIBRARY_FILE.search(file.replace("\\", "/")) or _LIBRARY_CLASS.match(function)
    return bool(file or function) and not (is_library or _PLATFORM.match(function))
