from functools import partial

import pytest

from alertd.databases.pool import connect
from alertd.stored import to_json
from alertd.tables.batch import parse_position
from alertd.tables.follower import Follower
from alertd.text import to_text


class Reader:
    """A follower whose position goes through JSON between polls, as it does in the state."""

    def __init__(self, site):
        self._site = site
        self.position = None
        self.now = 0
        self.abandoned = []
        self.session = None
        self.configure()

    def configure(self, **keys):
        self._site.set("watch.errors", **keys)
        config = self._site.config()
        self.close()
        self.session = connect(config.database["app"])
        self._follower = Follower(config.watch["errors"], config.database["app"])

    def rows(self, after=0):
        self.now += after
        rows, more = [], True
        while more:
            read = partial(self._follower.read, position=self.position, now=self.now)
            batch = self.session.perform(read)
            self.position = parse_position(to_json(batch.position))
            self.layout = batch.layout
            self.abandoned += batch.abandoned
            rows, more = rows + batch.events, batch.more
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
