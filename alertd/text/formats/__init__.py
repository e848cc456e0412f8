"""The formats of logs that alertd knows by name. Each module here has some, as `FORMATS`."""

import importlib
import pkgutil

from alertd.text.formats.format import Format


def _all() -> dict[str, Format]:
    """The formats of all modules in this package, by name."""
    names = (module.name for module in pkgutil.iter_modules(__path__) if module.name != "format")
    modules = (importlib.import_module(f"{__name__}.{name}") for name in names)
    return {each.name: each for module in modules for each in module.FORMATS}


FORMATS = _all()
