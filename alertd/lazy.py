"""Importing code only once it is needed, since a daemon pays for each module with memory."""

from importlib import import_module
from typing import Any


def load(target: str) -> Any:
    """Imports a module and returns one thing in it, given as "package.module:name"."""
    module, _, name = target.partition(":")
    return getattr(import_module(module), name)
