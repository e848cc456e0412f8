"""Trying what the cleaner would do, without deleting anything."""

from alertd.cleaner.archive import Archive
from alertd.cleaner.crew import Crew
from alertd.databases.diagnosis import diagnose
from alertd.errors import AlertdError
from alertd.findings import Finding
from alertd.text import clock_time


async def check_clean(name: str, crew: Crew) -> list[Finding]:
    source, clean = f"clean.{name}", crew.config.clean[name]
    try:
        plan = await crew.plan(name)
        if clean.archive:
            Archive(clean.archive, name, 0).inspect()
    except AlertdError as error:
        return diagnose(error, source, clean.database_name, clean.table, "SELECT, DELETE")
    before = f"{plan.expiry.time.name} before {clock_time(plan.cutoff.moment)}"
    return [Finding(source, "ok", f"would delete from {clean.table} the rows with {before}")]
