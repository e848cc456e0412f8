"""The languages whose stack traces alertd knows. Each module here has one, as `LANGUAGE`."""

import importlib
import pkgutil

from alertd.text.languages.language import Language


def _all() -> tuple[Language, ...]:
    names = (module.name for module in pkgutil.iter_modules(__path__) if module.name != "language")
    return tuple(importlib.import_module(f"{__name__}.{name}").LANGUAGE for name in names)


LANGUAGES = _all()
