"""Importing code only once it is needed, since a daemon pays for each module with memory."""

from importlib import import_module
from typing import Any


def load(target: str) -> Any:
    """What "package.module:name" names."""
    module, _, name = target.partition(":")
    return getattr(import_module(module), name)
