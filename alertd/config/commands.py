"""The shell command with which a person runs alertd on a config, for use in messages."""

import shlex
import sys
from pathlib import Path

from alertd import access
from alertd.config.loading import DEFAULT_PATH

_PACKAGE = Path("/usr/lib/alertd")


def command_for(config_path: Path) -> str:
    """The shell command that runs this installation of alertd on a config, such as "sudo alertd".

    Whether it has `sudo` goes by the user that the calling process runs as.
    """
    script = Path(sys.executable).with_name("alertd")
    if Path(__file__).is_relative_to(_PACKAGE):
        needs_sudo = access.user_name() in ("root", "alertd")
        words = ["sudo", "alertd"] if needs_sudo else ["alertd"]
    else:
        words = [str(script)] if script.exists() else [sys.executable, "-m", "alertd"]
    if config_path != DEFAULT_PATH:
        words += ["--config", str(config_path)]
    return shlex.join(words)
