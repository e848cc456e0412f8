"""The state's schema, as numbered steps. A step that has been released is never edited."""

from importlib.resources import files

from alertd import lazy
from alertd.errors import Refusal
from alertd.state.store import Transaction


def steps() -> list[str]:
    """The SQL that leads from each version to the next. Version 0 is empty."""
    scripts = {script.name: script for script in files(__name__).iterdir()}
    return [scripts[name].read_text("utf-8") for name in sorted(scripts) if name.endswith(".sql")]


def convert(tx: Transaction, version: int) -> None:
    """Turns the records of a state that had an earlier format into today's, after its steps.

    That takes most of alertd, and so is loaded only then.
    """
    if 0 < version < len(steps()):
        lazy.load("alertd.upgrade.state:convert")(tx, version)


def known(version: int, where: object) -> int:
    if version > (latest := len(steps())):
        raise Refusal(
            f"{where} was written by a newer alertd (format {version}, not {latest})",
            "Install that version again. The state has not been touched.",
        )
    return version
