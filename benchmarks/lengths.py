"""Whether a line's cost grows in step with its length, on its whole way from a file to the mail."""

import asyncio
import os
import tempfile
import time
from contextlib import closing
from pathlib import Path
from random import Random

from benchmarks.measuring import table
from tests.support.bench import Bench
from tests.support.busy_lines import LAYOUTS, PREFIXES, VALUES, busy_line
from tests.support.mail import MailServer
from tests.support.site import Site

LENGTHS = (250, 2_000, 16_000)


async def cost(smtp, layout, length):
    """Seconds of CPU for each character, over a line of each prefix and sort of value."""
    random, size = Random(1), 0
    with tempfile.TemporaryDirectory() as scratch, closing(Site(Path(scratch), smtp.port)) as site:
        for letter, prefix in zip("abcdefghijklmnop", PREFIXES, strict=False):
            lines = (busy_line(random, prefix, layout, [sort], length) for sort in VALUES)
            log = site.directory / f"{letter}.log"
            size += log.write_text("".join(f"{line}\n" for line in lines))
            os.utime(log, (0, 0))
        site.set("file.shop", path="*.log")
        bench = Bench(site)
        await bench.restart()
        began = time.process_time()
        await bench.turn()
        spent = time.process_time() - began
        await bench.close()
    return spent / size


async def main(smtp):
    await cost(smtp, "pairs", 100)  # which imports and compiles
    rows = []
    for layout in LAYOUTS:
        costs = [await cost(smtp, layout, length) for length in LENGTHS]
        each = (f"{c * 1e6:.1f} µs at {n:,}" for c, n in zip(costs, LENGTHS, strict=True))
        rows.append((f"A character of {layout}", ", ".join(each)))
    table(*rows)


if __name__ == "__main__":
    server = MailServer()
    server.start()
    asyncio.run(main(server))
    server.stop()
