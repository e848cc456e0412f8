"""The languages whose stack traces alertd knows. Each module here has one, as `LANGUAGE`."""

import importlib
import pkgutil
import re
from collections.abc import Iterable
from functools import cache

from alertd.text.languages.language import NEVER, Language


def _all() -> tuple[Language, ...]:
    names = (module.name for module in pkgutil.iter_modules(__path__) if module.name != "language")
    return tuple(importlib.import_module(f"{__name__}.{name}").LANGUAGE for name in names)


LANGUAGES = _all()
LANGUAGE_NAMED = {language.name: language for language in LANGUAGES}
EXTENSIONS = frozenset(extension for each in LANGUAGES for extension in each.extensions)


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """A record's pattern, compiled when it is first needed."""
    return re.compile(pattern, re.VERBOSE | re.MULTILINE)


def any_of(patterns: Iterable[str]) -> str:
    """A verbose pattern that matches what one of these does."""
    alternatives = [f"(?:{each}\n)" for each in dict.fromkeys(patterns) if each != NEVER]
    return f"(?:{'|'.join(alternatives) or NEVER})"
