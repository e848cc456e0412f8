"""Checks several sites at once, and logs an error when one goes down. In the config:

[process.sites]
command = "/srv/checks/venv/bin/python sites.py https://example.com https://example.org"
directory = "/srv/checks"
user = "nobody"
watchdog = "1min"

That virtualenv needs alertd installed in it.
"""

import asyncio
import sys
import urllib.request

from alertd.api import Context, Delay, run


def fault(url: str) -> str | None:
    try:
        with urllib.request.urlopen(url, timeout=10):
            return None
    except OSError as error:
        return str(error)


async def check(context: Context) -> Delay:
    urls = sys.argv[1:]
    faults = await asyncio.gather(*(asyncio.to_thread(fault, url) for url in urls))
    for url, now in zip(urls, faults, strict=True):
        before = context.state.get(url)
        if now and not before:
            context.log.error("%s is down: %s", url, now)
        elif before and not now:
            context.log.info("%s is back", url)
        context.state[url] = now
    return "10s" if any(faults) else None  # sooner, while something is down


if __name__ == "__main__":
    run(check, interval="1min")
