"""Ordinary log lines that are full of ids, dates, lists and JSON, of any length."""

import json
import uuid

# What stands before a message. Some name no level, and none names one below error.
PREFIXES = (
    "",
    "2026/03/02 09:00:00 ",
    "2026/03/02 09:00:00 [error] 811#811: *5 ",
    "[02-Mar-2026 09:00:00 UTC] ",
    "[02-Mar-2026 09:00:00 UTC] PHP Fatal error:  ",
    "[2026-03-02 09:00:00] production.ERROR: ",
    "2026-03-02 09:00:00,120 ERROR shop.orders ",
    "2026-03-02T09:00:00.120Z ",
    "Mar  2 09:00:00 web shop[811]: ",
    "E, [2026-03-02T09:00:00.120000 #811] ERROR -- : ",
    "ERROR:shop:",
    "Error: ",
)
NAMES = ("request_id", "trace_id", "span_id", "user", "tenant", "order", "created_at", "path")

VALUES = {
    "UUIDs": lambda random: str(uuid.UUID(int=random.getrandbits(128))),
    "hex ids": lambda random: random.randbytes(random.choice((8, 16))).hex(),
    "numbers": lambda random: str(random.randrange(10 ** random.randint(1, 9))),
    "dates": lambda random: f"2026-{random.randint(1, 12):02}-{random.randint(1, 28):02} 09:10:11",
    "addresses": lambda random: f"203.0.113.{random.randrange(256)}:{random.randrange(65536)}",
    "e-mail addresses": lambda random: f"user{random.randrange(999)}@example.com",
    "paths": lambda random: f"/srv/shop/files/{random.randrange(999)}/{random.randrange(99)}.pdf",
    "names": lambda random: random.choice(("Bergen", "Porto", "Graz", "New York", "O'Fallon")),
}


def _named(values):
    return [(f"{NAMES[n % len(NAMES)]}{n // len(NAMES) or ''}", v) for n, v in enumerate(values)]


def _compact(value):
    return json.dumps(value, separators=(",", ":"))


LAYOUTS = {
    "pairs": lambda values: " ".join(f"{name}={value}" for name, value in _named(values)),
    "words": " ".join,
    "a list": ",".join,
    "a list with spaces": lambda values: f"[{', '.join(values)}]",
    "tags": lambda values: " ".join(f"[{value}]" for value in values),
    "columns": " | ".join,
    "JSON": lambda values: _compact(dict(_named(values))),
    "JSON with spaces": lambda values: json.dumps([{name: v} for name, v in _named(values)]),
    "JSON in JSON": lambda values: _compact({"body": _compact(dict(_named(values)))}),
    "a query": lambda values: "/cart?" + "&".join(f"{n}={v}" for n, v in _named(values)),
    "SQL": lambda values: f"select * from orders where id in ({', '.join(map(repr, values))})",
}


def busy_line(random, prefix, layout, sorts, length):
    """A line of about that length, with values of those sorts, which says that something failed."""
    values, size = [], 0
    while size < length:
        values.append(VALUES[random.choice(sorts)](random))
        size += len(values[-1]) + 1
    return f"{prefix}{LAYOUTS[layout](values)} payment failed"


def any_busy_line(random, length):
    sorts = random.sample(sorted(VALUES), random.choice((1, 1, 3)))
    return busy_line(random, random.choice(PREFIXES), random.choice(sorted(LAYOUTS)), sorts, length)
