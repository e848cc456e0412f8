"""Runs one job that succeeds and one that fails, and prints the latter's id. It takes a URL."""

import sys

import procrastinate

app = procrastinate.App(connector=procrastinate.PsycopgConnector(conninfo=sys.argv[1]))


@app.task(name="shop.charge", retry=1)
def charge(card, declined):
    if declined:
        raise ValueError("Card declined")


with app.open():
    if not app.check_connection():
        app.schema_manager.apply_schema()
    *_, job = (charge.defer(card="private", declined=declined) for declined in (False, True))
app.run_worker(wait=False)
print(job)
