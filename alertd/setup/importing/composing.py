"""Composing the drop-in that `alertd import` writes."""

from collections import defaultdict
from pathlib import Path

from alertd import config as configs
from alertd.config import Config, files, schema
from alertd.setup.drop_in import DropIn, unique
from alertd.setup.importing import Job

_RESERVED = ("mailer", "cleaner", "limits")


def is_imported(job: Job, config: Config) -> bool:
    """Whether the config runs each of a job's instances already, as after an earlier import."""
    there = [_identity(each) for process in config.process.values() for each in process.instances()]
    return all(_identity(each) in there for each in job.process().instances())


def _identity(instance: schema.Process) -> tuple[object, ...]:
    """The settings by which two instances are the same job."""
    what = (instance.command, instance.environment, instance.directory)
    return (*what, instance.user, instance.schedule)


def compose(config: Config, source: Path, jobs: list[Job]) -> tuple[DropIn, Config]:
    """The drop-in for jobs imported from `source`, and the config that results once it is written.

    It also changes each job's name to its final one, which no other process has.
    """
    written = files.read(config.path, {}).data  # with the sections that are switched off
    drop_in = DropIn.beside(config, source.stem)
    drop_in.comment(f"Written by `alertd import` from {source}. See alertd.conf(5).")
    taken = [*_RESERVED, *written.get("process", ())]
    sources_by_address = defaultdict[str, list[str]](
        list
    )  # the sources that each address hears from
    for job in jobs:
        job.name = unique(job.name, taken)
        taken.append(job.name)
        drop_in.section("process", job.name, job.origin)
        for difference in job.differences:
            drop_in.comment(difference)
        for key, value in job.keys.items():
            if value != schema.Process.model_fields[key].default:
                drop_in.set(key, value)
        for address in job.mail_to:
            sources_by_address[address].append(f"process.{job.name}")
    taken = list(written.get("recipient", ()))
    for address, sources in sources_by_address.items():
        name = unique(f"{address.partition('@')[0]}-cron", taken)
        taken.append(name)
        drop_in.section("recipient", name, "Who gets the output, as with MAILTO.")
        drop_in.set("to", address)
        drop_in.set("sources", sources)
    return drop_in, configs.load(config.path, {drop_in.path: drop_in.text})
