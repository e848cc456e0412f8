"""The config: its schema, its value types, and loading it from TOML files.

A `Config` that exists is valid. A bad one raises `ConfigError` with every problem at once,
each naming its file, section and key, and none showing a password.
"""

from alertd.config.loading import DEFAULT_PATH, load
from alertd.config.schema import Config

__all__ = ["DEFAULT_PATH", "Config", "load"]
