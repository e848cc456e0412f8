import asyncio
import gzip
import json
from contextlib import closing
from datetime import UTC, datetime, timedelta

from alertd.cleaner.daemon import Cleaner
from alertd.state import stores


def ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).isoformat(" ", "seconds")


def create_logs(app, ages, more="", indexed=False, name="logs"):
    """A row for each age in days, with keys from 1."""
    app.execute(f"CREATE TABLE {name} (id {app.serial}, at {app.time}, message {app.text} {more})")
    if indexed:
        app.execute(f"CREATE INDEX {name}_at ON {name} (at)")
    add_logs(app, ages, name)


def add_logs(app, ages, name="logs"):
    times = {age: None if age is None else app.stamp(ago(age)) for age in set(ages)}
    app.insert(name, "at, message", [(times[age], "logged") for age in ages])


def left(app, name="logs"):
    return app.column(f"SELECT id FROM {name} ORDER BY id")


def clean(site):
    """Runs the real cleaner in this process, and returns the record of [clean.logs]."""

    async def run():
        config = site.config()
        config = config.model_copy(update={"clean": {"logs": config.clean["logs"]}})
        config.state.directory.mkdir(exist_ok=True)
        with closing(stores.of(config)) as store:
            cleaner = Cleaner(store, once=True)
            async with cleaner.jobs(config) as [job]:
                await job.run_once()
            return cleaner.tables[0].record

    return asyncio.run(run())


def archived(directory):
    files = sorted(directory.glob("*.jsonl.gz"))
    return [
        json.loads(line)
        for file in files
        for line in gzip.decompress(file.read_bytes()).splitlines()
    ]
