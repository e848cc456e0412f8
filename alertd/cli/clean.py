"""`alertd clean`, which deletes expired rows now, or says which would go."""

import asyncio
import logging
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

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
from alertd.reports import CleanResult, DryRunFailure, DryRunResult, RowGroup, RowsThatStay
from alertd.state import stores
from alertd.state.cleanings import shrink_advice
from alertd.state.directory import StateDirectory
from alertd.state.store import Store

Result = CleanResult | DryRunResult | DryRunFailure
# It takes a table's name, the share that is done, and a remark.
ShowProgress = Callable[[str, float | None, str], None]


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
    with closing(stores.of(config, create=not dry_run)) as store, _progress_bars() as show:
        sections = {name: config.clean[name] for name in chosen or config.clean}
        narrowed = config.model_copy(update={"clean": sections})
        run = _dry_run if dry_run else _clean
        results = asyncio.run(run(narrowed, store, show))
    if as_json:
        output.print_json(results)
    else:
        for result in results:
            _print_result(result)
    sys.exit(any(result.error for result in results))


async def _clean(config: Config, store: Store, show: ShowProgress) -> list[Result]:
    """Cleans each of the config's tables once, and returns the results. A signal ends it early."""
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
    results: list[Result] = []
    for table, job in zip(cleaner.tables, jobs, strict=True):
        record = table.record
        error = f"interrupted; {record.outcome()}" if table in unfinished else job.outage
        results.append(
            CleanResult(
                name=table.source,
                error=error,
                cutoff=record.cutoff,
                deleted=record.deleted,
                dropped=record.dropped,
                kept=record.kept,
                outcome=record.outcome(),
            )
        )
    return results


async def _dry_run(config: Config, store: Store, show: ShowProgress) -> list[Result]:
    """What a cleaning would do to each of the config's tables, found without deleting anything."""
    throttle = Throttle(config.cleaner.load)

    async def of_table(name: str) -> Result:
        source, database = f"clean.{name}", databases[config.clean[name].database_name]
        try:
            plan = await make_plan(name, config, databases, store)
            run, index = DryRun(plan), None
            while not run.is_done:
                await throttle.run(database, run.advance)
                show(source, run.progress, "counting")
            if not plan.is_indexed and (column := plan.expiry.time.column):
                index = await database.run(lambda session: session.create_index(plan.table, column))
        except Outage as error:
            return DryRunFailure(name=source, error=str(error))
        return _dry_run_result(source, run, index)

    with opened(config) as databases:
        return await asyncio.gather(*map(of_table, config.clean))


def _dry_run_result(source: str, run: DryRun, index: str | None) -> DryRunResult:
    """The record of a finished dry run. `index` is the statement for an index that it lacks."""
    plan, expired = run.plan, run.groups[EXPIRED]
    may_lack_zone = plan.expiry.form not in ("zoned", "number")
    return DryRunResult(
        name=source,
        table=plan.table.name,
        time=plan.expiry.time.name,
        cutoff=plan.cutoff.moment,
        cutoff_without_zone=plan.cutoff.without_zone if may_lack_zone else None,
        go=RowGroup(rows=expired.rows, oldest=expired.oldest, newest=expired.newest),
        stay=[
            RowsThatStay(why=why, rows=group.rows, oldest=group.oldest, newest=group.newest)
            for why, group in run.groups.items()
            if why != EXPIRED
        ],
        scans_table=not plan.is_indexed,
        index=index,
        cascades_to=plan.dependents.reached,
        fires=plan.dependents.triggers,
        shrinking=plan.shrink_statement or None,
        partitions=[partition.name for partition in plan.partitions],
    )


def _print_result(result: Result) -> None:
    """Prints what was done to one table, or would be. An error goes to stderr."""
    name = click.style(result.name, bold=True)
    if result.error:
        click.echo(f"{name}: {click.style(one_line(result.error), fg='red')}", err=True)
    elif isinstance(result, CleanResult):
        click.echo(f"{name}: {one_line(result.outcome)}")
    elif isinstance(result, DryRunResult):
        click.echo(f"{name}: {one_line(result.table)}, by {one_line(result.time)}")
        _print_dry_run(result)


def _print_dry_run(result: DryRunResult) -> None:
    """Prints a dry run's cut-off, a table of the rows that would go and stay, and its notes."""
    cutoff = clock_time(result.cutoff)
    if result.cutoff_without_zone:
        cutoff += f", or {clock_time(result.cutoff_without_zone)} if it has no zone"
    click.echo(f"The cut-off is {cutoff}.\n")
    rows = [_cells(result.go, "would go")]
    rows += [_cells(group, f"stay: {group.why}") for group in result.stay]
    output.show(output.table(("Rows>", "Oldest", "Newest", "Fate"), rows), "")
    click.echo("\n".join(map(one_line, _notes(result))) + "\n")


def _cells(group: RowGroup, outcome: str) -> list[str]:
    """The cells of a group's row in the table of a dry run."""
    times = [clock_time(end) if end else "-" for end in (group.oldest, group.newest)]
    return [f"{group.rows:,}", *times, outcome]


def _notes(result: DryRunResult) -> Iterator[str]:
    """The sentences on what cleaning a table would cost, and what else it would touch."""
    yield "Each run scans the table." if result.scans_table else "Runs use the time's index."
    if result.index:
        yield f"To spare that: {result.index}"
    if result.partitions:
        yield f"Partitions that have wholly expired: {', '.join(result.partitions)}"
    if result.cascades_to:
        yield f"Deletes cascade to: {', '.join(result.cascades_to)}"
    if result.fires:
        yield f"Deletes fire: {', '.join(result.fires)}"
    if result.shrinking and result.go.rows and not result.partitions:
        yield shrink_advice(result.shrinking)


@contextmanager
def _progress_bars() -> Iterator[ShowProgress]:
    """Gives a function that draws a table's progress on stderr, if that is a terminal."""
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
