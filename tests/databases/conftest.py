from functools import partial

import pytest

from alertd.databases.pool import connect
from alertd.display import to_text
from alertd.stored import from_json, to_json
from alertd.tables.account import Account
from alertd.tables.follower import Follower
from alertd.tables.position import Position


class Reader:
    """A follower whose position and account are stored between polls, as they are in the state."""

    def __init__(self, site):
        self._site = site
        self.position = None
        self.chunks = {}
        self.now = 1e9
        self.session = None
        self.configure()

    def configure(self, **keys):
        self._site.set("watch.errors", **keys)
        config = self._site.config()
        self.close()
        self.session = connect(config.database["app"])
        self._follower = Follower(config.watch["errors"], config.database["app"])

    def step(self, **options):
        self.now += 60  # time for the audit to have rested
        account = Account((s for s, _ in self.chunks.values()), lambda low: self.chunks[low][1])
        reading = self.session.perform(
            partial(self._follower.read, self.position, account, self.now, **options)
        )
        self.position, self.layout = from_json(Position, to_json(reading.position)), reading.layout
        self.chunks = {
            low: c for low, c in (self.chunks | dict(reading.account.changes())).items() if c
        }
        return reading

    def rows(self, after=0):
        """Until a whole pass of the audit has been made, and nothing waits."""
        self.now += after
        rows = []
        while True:
            reading = self.step()
            rows += reading.events
            if not reading.more and self.position.audited is None:
                return rows

    def poll(self, after=0):
        return [to_text(row.message) for row in self.rows(after)]

    def close(self):
        if self.session:
            self.session.close()


@pytest.fixture
def follow(site):
    readers = []

    def follow(app, **keys):
        site.watch(app, **keys)
        readers.append(Reader(site))
        return readers[-1]

    yield follow
    for reader in readers:
        reader.close()
