"""`alertd clean`"""

import asyncio
import logging
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from typing import Any

import click

from alertd import installation
from alertd.cleaner.daemon import Cleaner
from alertd.cleaner.dry_run import EXPIRED, DryRun
from alertd.cleaner.plan import make as make_plan
from alertd.cleaner.throttle import Throttle
from alertd.cli import output
from alertd.cli.options import common, json_option, load_config, section_name
from alertd.config import Config
from alertd.databases.pool import opened
from alertd.display import clock_time, one_line
from alertd.errors import AlertdError, Outage
from alertd.state import stores
from alertd.state.cleanings import shrink_advice
from alertd.state.directory import StateDirectory
from alertd.state.store import Store

Result = dict[str, Any]
Show = Callable[[str, float | None, str], None]  # a table's name, the share done, and a remark


@click.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--dry-run", "-n", is_flag=True, help="Say what would go, and delete nothing.")
@json_option
@common
def clean(names: tuple[str, ...], dry_run: bool, as_json: bool) -> None:
    """Delete expired rows now, from all tables or those named.

    If the daemon or the timer is cleaning, this waits for it. It is safe to interrupt.
    """
    config = load_config()
    chosen = list(dict.fromkeys(section_name(name, "clean", config.clean) for name in names))
    if not config.clean:
        raise AlertdError("there is nothing to clean", f"Add a [clean.NAME] to {config.path}.")
    installation.become_service(config)
    stores.refuse_unmoved(config)
    logging.disable()  # what a daemon would log is printed below
    with closing(stores.of(config, create=not dry_run)) as store, _bars() as show:
        only = config.model_copy(
            update={"clean": {n: config.clean[n] for n in chosen or config.clean}}
        )
        results = asyncio.run((_dry_run if dry_run else _clean)(only, store, show))
    if as_json:
        output.print_json(results)
    else:
        for result in results:
            _print(result)
    sys.exit(any(result["error"] for result in results))


async def _clean(config: Config, store: Store, show: Show) -> list[Result]:
    StateDirectory(config.state.directory).create()
    cleaner = Cleaner(store, once=True)
    async with cleaner.jobs(config) as jobs:

        def stop() -> None:
            for job in jobs:
                job.retire()

        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop)
        work = asyncio.gather(*(job.run_once() for job in jobs))
        while not work.done():
            for table in cleaner.tables:
                if table.waiting:
                    show(table.source, None, f"waiting for {table.waiting}")
                elif run := table.run:
                    show(table.source, run.progress, f"{run.deleted:,} deleted")
            await asyncio.wait([work], timeout=0.1)
        work.result()
        unfinished = [table for table in cleaner.tables if table.run or table.waiting]
    results = []
    for table, job in zip(cleaner.tables, jobs, strict=True):
        record = table.record
        error = f"interrupted; {record.outcome()}" if table in unfinished else job.outage
        facts = {each: getattr(record, each) for each in ("cutoff", "deleted", "dropped", "kept")}
        results.append({"name": table.source, "error": error, **facts, "outcome": record.outcome()})
    return results


async def _dry_run(config: Config, store: Store, show: Show) -> list[Result]:
    throttle = Throttle(config.cleaner.load)

    async def one(name: str) -> Result:
        source, database = f"clean.{name}", databases[config.clean[name].database_name]
        try:
            run, index = DryRun(plan := await make_plan(name, config, databases, store)), None
            while not run.is_done:
                await throttle.run(database, run.advance)
                show(source, run.progress, "counting")
            if not plan.is_indexed and (column := plan.expiry.time.column):
                index = await database.run(lambda session: session.create_index(plan.table, column))
        except Outage as error:
            return {"name": source, "error": str(error)}
        return _describe(source, run, index)

    with opened(config) as databases:
        return await asyncio.gather(*map(one, config.clean))


def _describe(source: str, run: DryRun, index: str | None) -> Result:
    plan = run.plan
    return {
        "name": source,
        "error": None,
        "table": plan.table.name,
        "time": plan.expiry.time.name,
        "cutoff": plan.cutoff.moment,
        "cutoff_without_zone": plan.cutoff.without_zone
        if plan.expiry.form not in ("zoned", "number")
        else None,
        "go": asdict(run.groups.pop(EXPIRED)),
        "stay": [{"why": why, **asdict(group)} for why, group in run.groups.items()],
        "scans_table": not plan.is_indexed,
        "index": index,
        "cascades_to": plan.dependents.reached,
        "fires": plan.dependents.triggers,
        "shrinking": plan.shrink_statement or None,
        "partitions": [partition.name for partition in plan.partitions],
    }


def _print(result: Result) -> None:
    name = click.style(result["name"], bold=True)
    if result["error"]:
        click.echo(f"{name}: {click.style(one_line(result['error']), fg='red')}", err=True)
        return
    if "outcome" in result:
        click.echo(f"{name}: {one_line(result['outcome'])}")
        return
    wall = result["cutoff_without_zone"]
    cutoff = clock_time(result["cutoff"]) + (
        f", or {clock_time(wall)} if it has no zone" if wall else ""
    )
    click.echo(f"{name}: {one_line(result['table'])}, by {one_line(result['time'])}")
    click.echo(f"The cut-off is {cutoff}.\n")
    groups = [("would go", result["go"]), *((f"stay: {g['why']}", g) for g in result["stay"])]
    rows = (
        (
            f"{g['rows']:,}",
            *(clock_time(g[end]) if g[end] else "-" for end in ("oldest", "newest")),
            fate,
        )
        for fate, g in groups
    )
    output.show(output.table(("Rows>", "Oldest", "Newest", "Fate"), rows), "")
    notes = ["Each run scans the table." if result["scans_table"] else "Runs use the time's index."]
    notes += [f"To spare that: {result['index']}"] if result["index"] else []
    for field, lead in (
        ("partitions", "Partitions that have wholly expired"),
        ("cascades_to", "Deletes cascade to"),
        ("fires", "Deletes fire"),
    ):
        notes += [f"{lead}: {', '.join(result[field])}"] if result[field] else []
    if result["shrinking"] and result["go"]["rows"] and not result["partitions"]:
        notes.append(shrink_advice(result["shrinking"]))
    click.echo("\n".join(map(one_line, notes)) + "\n")


@contextmanager
def _bars() -> Iterator[Show]:
    if not sys.stderr.isatty():
        yield lambda _name, _share, _remark: None
        return
    from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

    columns = (TextColumn("{task.description}"), BarColumn(), TimeElapsedColumn())
    remarks = TextColumn("{task.fields[remark]}")
    tasks: dict[str, TaskID] = {}
    with Progress(*columns, remarks, console=output.console(stderr=True), transient=True) as bars:

        def show(name: str, share: float | None, remark: str) -> None:
            if name not in tasks:
                tasks[name] = bars.add_task(name, total=None, remark=remark)
            total = None if share is None else 1
            bars.update(tasks[name], total=total, completed=share or 0, remark=remark)

        yield show
