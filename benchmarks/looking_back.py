"""Listing 20,000 kinds, beside the same command on a state that has 20."""

import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

from benchmarks.measuring import table
from tests.support.mail import MailServer
from tests.support.site import Site

SOURCES, ROUNDS = 10, 3
FRAMES = "".join(f"#{n} /srv/shop/app/Step{n}.php({n}): App\\Step{n}->run()\n" for n in range(8))
COMMANDS = ("alerts", "alerts --sort count --since 8h", "alerts --search nowhere")


def fill(site, kinds):
    letters = str.maketrans("0123456789", "abcdefghij")
    for source in range(SOURCES):
        site.set(f"file.app{source}", path=f"{source}.log")
    for turn in range(2):  # so that no batch has more kinds than are kept apart
        for source in range(SOURCES):
            with (site.directory / f"{source}.log").open("a") as log:
                for kind in range(turn, kinds // SOURCES, 2):
                    name = f"pay{str(kind).translate(letters)}"
                    log.write(f"[{time.strftime('%F %T')}] app.ERROR: Error: it failed\n")
                    log.write(f"Stack trace:\n#0 /srv/app/A.php(1): A->{name}()\n{FRAMES}")
        time.sleep(2.5)  # after which a file's last entry is whole
        site.once()
    assert len(site.json("alerts", "-n", kinds)) == kinds


def seconds(site, command):
    began = time.monotonic()
    site.run(*command.split())
    return time.monotonic() - began


def measure(smtp, kinds):
    with tempfile.TemporaryDirectory() as path, closing(Site(Path(path), smtp.port)) as site:
        fill(site, kinds)
        return [statistics.median(seconds(site, c) for _ in range(ROUNDS)) for c in COMMANDS]


if __name__ == "__main__":
    (smtp := MailServer()).start()
    times = zip(COMMANDS, measure(smtp, 20_000), measure(smtp, 20), strict=True)
    table(*((f"`{c}`", f"{many:.2f} s, {many / few:.1f} times as long") for c, many, few in times))
    smtp.stop()
