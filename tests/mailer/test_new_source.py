"""A source is its own module, its schema class and a line in a table. All else follows."""

import shutil
import subprocess
import sys
from pathlib import Path

import alertd

MODULE = """
from dataclasses import dataclass
from typing import Annotated

from alertd.findings import Finding
from alertd.mailer.kinds.origin import Origin
from alertd.mailer.sources.source import Batch, Events, Source
from alertd.model import Event, SourceName
from alertd.stored import As, from_json


def sources(config, databases, store):
    return [Lines(config, SourceName.of("lines", name)) for name in config.lines]


@dataclass(frozen=True)
class Position:
    read: Annotated[int, As("read")]


class Lines(Source):
    noun = "list"

    def __init__(self, config, name):
        super().__init__(config, name, [name], interval=1)
        self._lines = config.lines[name.name].lines
        self._origin = Origin(name, "a list", config.redactions(name))

    def parse_position(self, stored):
        return from_json(Position, stored)

    async def read(self, position, now):
        events = [Event(line) for line in self._lines[position.read if position else 0 :]]
        return Batch(Position(len(self._lines)), [Events(self._origin, events)] if events else ())

    async def check(self):
        return [Finding(self.job, "ok", "has lines")]

    async def backlog(self, position):
        return len(self._lines) - (position.read if position else 0)
"""
SCHEMA = """
class Lines(EventSource):
    example_name = "some"
    lines: list[str]


class Config(Section):
    lines: dict[str, Lines]
"""


def test_a_new_source_is_read_checked_shown_and_previewed(site, smtp):
    copy = shutil.copytree(Path(alertd.__file__).parent, site.directory / "alertd")
    (copy / "mailer/sources/lines.py").write_text(MODULE)
    for file, old, new in (
        ("mailer/sources/__init__.py", "_MODULES = {", '_MODULES = {"lines": ["lines"],'),
        ("config/schema/__init__.py", "class Config(Section):\n", SCHEMA),
    ):
        (copy / file).write_text((copy / file).read_text().replace(old, new))

    def run(*arguments):
        command = [sys.executable, "-m", "alertd", "--config", site.path, *arguments]
        return subprocess.run(command, cwd=site.directory, capture_output=True, text=True).stdout

    site.set("lines.mine", lines=["first K-1"], redact="K-1")
    assert "has lines" in run("check")
    assert "Subject: [mine] first ***" in run("preview", "mine")
    run("run", "mailer", "--once")
    site.set("lines.mine", lines=["first K-1", "second"])
    assert "1 row" in run("status")
    run("run", "mailer", "--once")
    assert smtp.subjects() == ["[mine] first ***", "[mine] second"]
