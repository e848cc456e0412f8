"""Logs that real frameworks have written give their failures, and no routine line."""

import json
import os
from pathlib import Path

import pytest

from alertd.mailer import preview
from alertd.model import SourceName

LOGS = Path(__file__).with_name("logs")
EXPECTED = json.loads((LOGS / "expected.json").read_text())
AT = "2026-03-09T07:30:05"
WRAPPINGS = {
    "as it is": lambda line: line,
    "from Windows": lambda line: f"{line}\r",
    "with stray spaces": lambda line: f"{line}  ",
    "in colours": lambda line: f"\x1b[31m\x1b[K{line}\x1b[m\x1b[K",
    "docker": lambda line: json.dumps({"log": f"{line}\n", "stream": "stderr", "time": f"{AT}Z"}),
    "cri": lambda line: f"{AT}.1Z stdout F {line}",
    "syslog": lambda line: f"{AT}.123456+00:00 web1 shop[7]: {line}",
    "pm2": lambda line: f"{AT}: {line}",
}


@pytest.mark.parametrize("wrapping", WRAPPINGS)
@pytest.mark.parametrize("name", EXPECTED)
async def test_its_failures_and_nothing_else(site, name, wrapping):
    lines = (LOGS / name).read_text().removesuffix("\n").split("\n")
    log = site.directory / "app.log"
    log.write_bytes("".join(f"{WRAPPINGS[wrapping](line)}\n" for line in lines).encode())
    os.utime(log, (0, 0))
    site.set("file.app", path="app.log")
    errors, quiet = await preview.kinds(SourceName("file.app"), site.config(), None, lambda _: None)
    expected = EXPECTED[name]["kinds"]
    assert sorted(kind.count for kind in errors) == sorted(each["count"] for each in expected)
    for each in expected:
        assert any(each["title"] in k.title and k.count == each["count"] for k in errors), errors
    for each in EXPECTED[name].get("quiet", ()):
        assert any(each["title"] in k.title and k.count == each["count"] for k in quiet), quiet
