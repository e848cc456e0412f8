"""Writing a commented drop-in, and the files of its passwords."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Self

import tomlkit

from alertd.config import Config, files
from alertd.display import one_line
from alertd.errors import AlertdError


@dataclass
class DropIn:
    path: Path
    passwords: dict[Path, str] = field(default_factory=dict)
    _parts: list[str] = field(default_factory=list)

    @classmethod
    def beside(cls, config: Config, name: str) -> Self:
        directory = files.drop_in_directory(config.path)
        in_use = [path.name.partition(".")[0] for path in directory.glob("*")]
        return cls(directory / f"{unique(name, in_use)}.conf")

    @property
    def text(self) -> str:
        return "".join(self._parts)

    def comment(self, text: str) -> None:
        self._parts += [f"# {one_line(text)}\n"] if text else []

    def section(self, kind: str, name: str = "", comment: str = "", *, live: bool = True) -> None:
        self._parts.append("\n")
        self.comment(comment)
        self._add({kind: {name: {}} if name else {}}, live)

    def set(self, key: str, value: object, comment: str = "", *, live: bool = True) -> None:
        self.comment(comment)
        if isinstance(value, dict):
            (table := tomlkit.inline_table()).update(value)
            value = table
        self._add({key: value}, live)

    def _add(self, line: dict[str, object], live: bool) -> None:
        self._parts.append("#" * (not live) + tomlkit.dumps(line))

    def set_password(self, name: str, password: str) -> None:
        if password != password.strip() or "\n" in password:
            raise AlertdError("a password file cannot hold this password's spaces or line breaks")
        path = self.path.with_suffix(f".{name}-password")
        self.passwords[path] = f"{password}\n"
        self.set("password_file", str(path))

    def write(self, main: dict[Path, str], group: int | None) -> None:
        """Readable only by its owner and, if one is given, the daemons' group."""
        self.path.parent.mkdir(0o700 if group is None else 0o750, parents=True, exist_ok=True)
        for path, text in {
            **main,
            **self.passwords,
            self.path: self.text,
        }.items():  # the config last
            with open(
                path, "x", encoding="utf-8", opener=lambda p, f: os.open(p, f, 0o600)
            ) as file:
                file.write(text)
            if group is not None:
                os.chown(path, -1, group)
                path.chmod(0o640)


def unique(wanted: str, taken: Collection[str]) -> str:
    base = re.sub(r"[^A-Za-z0-9_]+", "-", wanted).strip("-")[:50] or "app"
    names = (base if number == 1 else f"{base}-{number}" for number in count(1))
    return next(name for name in names if name not in taken)
