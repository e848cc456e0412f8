"""Writers whose rows a cursor passes by. Each event is noted in the transaction that makes it."""

SCHEMA = """
    CREATE TABLE noted (sort text);
    CREATE TABLE blocks (id bigint PRIMARY KEY, message text);
    CREATE TABLE scattered (id bigint PRIMARY KEY, at timestamptz DEFAULT now(), message text);
    CREATE TABLE dated (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), at timestamp, message text);
    CREATE TABLE daily (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), at date, message text);
    CREATE TABLE jobs (id serial PRIMARY KEY, status text, message text);
    CREATE TABLE tallied (id serial PRIMARY KEY, occurrences int DEFAULT 1, message text);
    CREATE INDEX ON dated (at); CREATE INDEX ON daily (at);
    CREATE SEQUENCE low; CREATE SEQUENCE high START 1000000
"""
WATCHES = {name: {"table": name} for name in ("blocks", "scattered", "dated", "daily", "tallied")}
WATCHES["jobs"] = {"table": "jobs", "where": "status = 'failed'"}


def statements(chance):
    """Those of one transaction."""
    sequence, hours = chance.choice(["low", "high"]), chance.choice([0, 0, -1, 2, -9000])
    event = chance.choice(
        [
            f"INSERT INTO blocks VALUES (nextval('{sequence}'), 'in a block')",
            f"INSERT INTO scattered (id, message) VALUES ({chance.getrandbits(63)}, 'anywhere')",
            f"INSERT INTO dated (at, message) VALUES (now() + interval '{hours}h', 'dated')",
            "INSERT INTO daily (at, message) VALUES (now(), 'daily')",
            "INSERT INTO tallied (message) VALUES ('tallied')",
            "UPDATE jobs SET status = 'failed' WHERE id = (SELECT id FROM jobs"
            " WHERE status = 'queued' ORDER BY random() LIMIT 1 FOR UPDATE SKIP LOCKED)",
        ]
    )
    return [noted(event), "INSERT INTO jobs (status, message) VALUES ('queued', 'job')"]


def afterwards():
    """What is an exact number of events only once all that came before has been counted."""
    return [
        noted("UPDATE tallied SET occurrences = occurrences + 1"),
        "DELETE FROM dated WHERE at < now() - interval '1 day'",
        "DELETE FROM blocks WHERE id > 1000002",  # as in a failover, after which keys come again
        noted("INSERT INTO blocks SELECT n, 'anew' FROM generate_series(1000003, 1000050) n"),
    ]


def noted(statement):
    return f"WITH done AS ({statement} RETURNING message) INSERT INTO noted SELECT * FROM done"
