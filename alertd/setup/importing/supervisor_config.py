"""Supervisor's config files and the values in them, read as supervisord 4.2 does."""

import configparser
import glob
import shlex
import signal
import socket
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self, TypeVar

from alertd.errors import AlertdError
from alertd.setup.dotenv import read_text
from alertd.systemd import unitfile

T = TypeVar("T")


class UnknownName(ValueError):
    """The error for a `%(NAME)s` in Supervisor's config whose value is not in that config."""

    def __init__(self, key: str, name: str) -> None:
        lead = "only supervisord knows" if name.startswith("ENV_") else "Supervisor has no"
        super().__init__(f"{lead} %({name})s; write its value in {key}")
        self.name = name


@dataclass(frozen=True)
class Section:
    """A section of Supervisor's config: its keys as written, and the values for `%(NAME)s`."""

    keys: Mapping[str, str]
    names: Mapping[str, object] = field(default_factory=dict)

    def with_names(self, **names: object) -> Self:
        """A copy of the section whose keys may also use these names as `%(NAME)s`."""
        return replace(self, names={**self.names, **names})

    def with_environment(self, variables: Mapping[str, str]) -> Self:
        """A copy of the section whose keys may also use these variables as `%(ENV_NAME)s`."""
        return self.with_names(**{f"ENV_{name}": value for name, value in variables.items()})

    def text(self, key: str, default: str = "") -> str:
        """The text of a key, or else the default, with each `%(NAME)s` in it expanded."""
        try:
            return self.keys.get(key, default) % self.names
        except KeyError as error:
            raise UnknownName(key, error.args[0]) from None
        except (TypeError, ValueError):
            raise ValueError(f"in {key}, a % that is meant as it is has to be written %%") from None

    def integer(self, key: str, default: int) -> int:
        return self._value(key, str(default), int, "a whole number")

    def octal(self, key: str, default: int) -> int:
        return self._value(key, f"{default:o}", lambda text: int(text, 8), "an octal number")

    def boolean(self, key: str, default: bool) -> bool:
        states = configparser.RawConfigParser.BOOLEAN_STATES
        return self._value(key, str(default), lambda text: states[text.lower()], "true or false")

    def stop_signal(self) -> str:
        """The name of the section's `stopsignal` without SIG, such as "TERM"."""
        return self._value("stopsignal", "TERM", _signal_name, "a signal's name or number")

    def words(self, key: str) -> list[str]:
        """The text of a key, split into words as a shell would."""
        text = self.text(key)
        try:
            return shlex.split(text)
        except ValueError:
            raise ValueError(f"its {key} has a quote that is not closed, or ends in \\") from None

    def variables(self) -> dict[str, str]:
        """The variables in the section's `environment`, by name.

        No error quotes that key, since it may hold a password. Supervisor takes any one token for
        the comma between two variables.
        """
        problem = 'its environment is not of the form A="1",B="2"; put each value in quotes'
        lexer = shlex.shlex(self.text("environment"))
        lexer.wordchars += "/.+-():"
        try:
            tokens = list(lexer)
        except ValueError:
            raise ValueError(problem) from None
        variables = {}
        for start in range(0, len(tokens), 4):
            match tokens[start : start + 3]:
                case [name, "=", value]:
                    variables[name] = value.strip("'\"")
                case _:
                    raise ValueError(problem)
        return variables

    def _value(self, key: str, default: str, parse: Callable[[str], T], what: str) -> T:
        """The text of a key, converted by `parse`. If that fails, the error asks for `what`."""
        text = self.text(key, default)
        try:
            return parse(text)
        except (ValueError, KeyError):
            fix = f"write {what}, without quotes" if text[:1] in ("'", '"') else f"write {what}"
            raise ValueError(f"Supervisor would refuse {key}={text} too; {fix}") from None


@dataclass
class SupervisorConfig:
    """The sections of a config of Supervisor's, merged with those of the files that it includes."""

    sections: dict[str, Section]
    files: dict[Path, list[str]]  # the names of each one's sections
    unread: list[str]  # the patterns of [include] that could not be expanded, and why


def read(path: Path) -> SupervisorConfig:
    """Reads a config of Supervisor's, with the files that it includes.

    Where several files have the same section, the later file's keys win.
    """
    # supervisord has the environment of a unit, since systemd starts it.
    names = {"host_node_name": socket.gethostname(), "ENV_PATH": unitfile.PATH}
    parsed, unread = {path: _parse(path)}, []
    for pattern in parsed[path].get("include", {}).get("files", "").split():
        try:
            expanded = Section({"files": pattern}, names).text("files")
        except ValueError as error:
            unread.append(f"[include] {pattern}: {error}")
            continue
        for name in sorted(glob.glob(str(path.parent / expanded))):  # noqa: PTH207
            parsed[Path(name)] = _parse(Path(name))
    merged = defaultdict[str, dict[str, str]](dict)
    for sections in parsed.values():
        for name, keys in sections.items():
            merged[name] |= keys
    defaults = merged.pop("DEFAULT", {})
    return SupervisorConfig(
        sections={name: Section(defaults | keys, names) for name, keys in merged.items()},
        files={file: list(sections) for file, sections in parsed.items()},
        unread=unread,
    )


def _parse(path: Path) -> dict[str, dict[str, str]]:
    """The keys in each section of one file, with only `%(here)s` expanded.

    [DEFAULT] is among the sections, since it holds for the other files too.
    """
    parser = configparser.RawConfigParser(
        inline_comment_prefixes=(";", "#"), strict=False, default_section=""
    )
    try:
        parser.read_string(read_text(path, None), str(path))
    except configparser.Error as error:
        raise AlertdError(" ".join(error.message.split())) from None
    here = str(path.parent).replace("%", "%%")
    return {
        name: {key: value.replace("%(here)s", here) for key, value in parser[name].items()}
        for name in parser.sections()
    }


def _signal_name(written: str) -> str:
    """A signal's name without SIG, such as "TERM", from its number or its name in any case."""
    if written.isdigit():
        found = signal.Signals(int(written))
    else:
        found = signal.Signals["SIG" + written.upper().removeprefix("SIG")]
    return found.name.removeprefix("SIG")
