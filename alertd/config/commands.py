"""The words with which a person runs alertd on a config."""

import shlex
import sys
from pathlib import Path

from alertd import access
from alertd.config.loading import DEFAULT_PATH

_PACKAGE = Path("/usr/lib/alertd")


def command_for(config_path: Path) -> str:
    """As the daemon that calls this is run."""
    script = Path(sys.executable).with_name("alertd")
    if Path(__file__).is_relative_to(_PACKAGE):
        words = ["sudo"] * (access.user_name() in ("root", "alertd")) + ["alertd"]
    else:
        words = [str(script)] if script.exists() else [sys.executable, "-m", "alertd"]
    return shlex.join(words + ["--config", str(config_path)] * (config_path != DEFAULT_PATH))
