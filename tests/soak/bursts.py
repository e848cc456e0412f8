"""Errors that come many at once: the signs of an outage, and the surge of one kind."""

POSTGRES = 'connection to server at "db.example", port 5432 failed: Connection refused'
REDIS = "Error 111 connecting to cache.example:6379. Connection refused."
_ERRORS = ("CartError", "LoginError", "SearchError", "ExportError")


def of_outage(chance, failure):
    """The messages of several kinds that say a failure to reach a service."""
    return [f"{name}: {failure}" for name in chance.choices(_ERRORS, k=chance.randint(3, 12))]


def of_surge(message):
    """So many of one message that it surges, if it has been seen once or a few times."""
    return [message] * 100


def at_random(chance, known):
    """The messages of an outage of either service, some 5xx answers, or a known one's surge."""
    answers = [f"GET /{page} 502" for page in chance.choices(["cart", "login", "search"], k=4)]
    outages = [of_outage(chance, failure) for failure in (POSTGRES, REDIS)]
    return chance.choice([*outages, answers, of_surge(known)])


def insert(connection, messages):
    """Adds rows to the table and its ledger. Having no time, they are recent by any clock."""
    connection.execute(
        "WITH new AS (INSERT INTO errors (message) SELECT unnest(%s::text[]) RETURNING id)"
        " INSERT INTO ledger SELECT id, 'undated' FROM new",
        [messages],
    )
