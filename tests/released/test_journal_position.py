"""The journal's position as 0.2.0 stored it, with the text of entries that were not yet counted."""

import json

from alertd.mailer.sources.journal.batches import JournalBatch, JournalPosition
from alertd.mailer.sources.journal.filtering import EntryFilter
from alertd.mailer.sources.journal.lines import Lines
from alertd.model import SourceName
from alertd.stored import from_json
from alertd.systemd.journal import Entry

UNIT = "alertd-queue@1.service"
BEGUN = 'Traceback (most recent call last):\n  File "/srv/shop.py", line 1, in pay'
REST = ['  File "/srv/shop.py", line 2, in charge', "KeyError: 'card'"]


def block(text, priority, source="process.queue"):
    times = {"time": 100.0, "updated": 100.1}
    return {"source": source, "unit": UNIT, "priority": priority, **times, "text": text}


def test_held_and_unfinished_entries_are_counted_once(site):
    site.set("process.queue", command="true", user="nobody")
    stored = {
        "since": 0,
        "cursor": "s=1",
        "open_blocks": {
            "process.queue err": block(BEGUN, 3),
            "process.queue out": block("Served a page", 6),
        },
        "held": [block("No rates\nfor today", 3), block("Its source is gone", 3, "process.old")],
        "failing": {},
    }
    config, batch = site.config(), JournalBatch(from_json(JournalPosition, json.dumps(stored)))
    lines = Lines(config, EntryFilter(config))
    lines.restore(batch, ())
    fields = {"_SYSTEMD_UNIT": UNIT, "_TRANSPORT": "stdout", "_STREAM_ID": "err", "PRIORITY": "3"}
    for text in REST:
        entry = Entry(100.2, fields | {"MESSAGE": text})
        lines.take(SourceName("process.queue"), entry, cursor=text)
    lines.flush(batch, 100.3)
    assert not lines.waiting()
    lines.flush(batch, 200)
    [events] = batch.events.values()
    assert [(event.message, event.is_quiet) for event in events] == [
        ("No rates\nfor today", False),
        ("\n".join([BEGUN, *REST]), False),
    ]
