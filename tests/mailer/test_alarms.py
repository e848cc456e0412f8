import pytest

from alertd.errors import ConfigError
from alertd.mailer.sources.alarms import MOST_ROWS

HOUR = 3600
WAITING = "SELECT queue, count(*) AS waiting FROM jobs GROUP BY queue HAVING count(*) > 1 -- many"


@pytest.fixture
def jobs(app, site):
    app.execute("CREATE TABLE jobs (queue varchar(20))")
    site.set("database.app", url=app.url)
    site.set("query.backlog", sql=WAITING, key="queue")
    site.set("recipient.ops", limit="100/hour")
    app.add = lambda *queues: app.insert("jobs", "queue", [(queue,) for queue in queues])
    return app


async def test_an_alarm_is_raised_recalled_and_cleared(jobs, bench, smtp):
    await bench.turn()
    jobs.add("mail", "mail")
    await bench.turn(60)
    jobs.add("mail")
    await bench.restart()
    await bench.turn(HOUR - 1)
    assert len(smtp.mails) == 1
    await bench.turn(1)
    jobs.execute("DELETE FROM jobs")
    await bench.turn(60)
    await bench.turn(2 * HOUR)
    assert [(mail.subject, mail.events) for mail in smtp.mails] == [
        ("[backlog] Alarm: backlog: queue = mail, waiting = 2", 1),
        ("[backlog] Still: backlog: queue = mail, waiting = 3", 0),
        ("[backlog] Cleared: backlog: queue = mail, waiting = 2", 1),
    ]
    assert {mail.message["References"] for mail in smtp.mails[1:]} == {smtp.mails[0].id}


@pytest.mark.parametrize(("key", "mails"), [("queue", 2), (None, 1)])
async def test_each_key_is_an_alarm(jobs, site, bench, smtp, key, mails):
    site.set("query.backlog", key=key)
    for queue in ("mail", "sms"):
        jobs.add(queue, queue)
        await bench.turn(60)
    assert len(smtp.mails) == mails


async def test_a_row_has_to_last_as_long_as_for_says(jobs, site, bench, smtp):
    site.set("query.backlog", **{"for": "5min"})
    for pause in (299, 300):
        jobs.execute("DELETE FROM jobs")
        await bench.turn(1)
        assert smtp.mails == []
        jobs.add("mail", "mail")
        await bench.turn(1)
        await bench.turn(pause)
    assert len(smtp.mails) == 1


async def test_a_failing_query_is_reported_and_is_not_all_clear(jobs, bench, smtp):
    jobs.add("mail", "mail")
    await bench.turn()
    jobs.execute("ALTER TABLE jobs RENAME TO away")
    await bench.turn(60, failing="query.backlog")
    await bench.turn(60, failing="query.backlog")
    jobs.execute("ALTER TABLE away RENAME TO jobs")
    await bench.turn(60)
    assert smtp.subjects()[1:] == [
        "[alertd] Cannot read query.backlog",
        "[alertd] Reading query.backlog again",
    ]


async def test_past_the_row_limit_nothing_clears(jobs, bench, smtp):
    jobs.add("z", "z")
    await bench.turn()
    jobs.add(*[f"a{number}" for number in range(MOST_ROWS + 50)] * 2)
    await bench.turn(60)
    assert smtp.events() == MOST_ROWS + 1
    assert not any("Cleared" in mail.text for mail in smtp.mails)


async def test_it_cannot_write_and_shows_no_secret(postgres, site, bench, smtp):
    postgres.create_errors()
    site.set("database.app", url=postgres.owner_url)
    site.set("query.writes", sql="SELECT nextval('errors_id_seq');")
    site.set("query.odd", sql="SELECT 'hunter2' AS api_key, 'infinity'::date AS until, '50%' AS p")
    await bench.turn(failing="query.writes")
    assert "read-only" in bench.jobs["query.writes"].outage
    assert smtp.subjects() == ["[odd] Alarm: odd: api_key = ***, until = infinity, p = 50%"]
    site.set("query.writes", sql="SELECT 1; COMMIT; DELETE FROM errors")
    with pytest.raises(ConfigError, match="one SELECT"):
        site.config()


def test_check_says_who_gets_what_and_fails_on_a_source_that_reaches_no_one(jobs, site):
    site.set("recipient.ops", min_level="warning")
    assert "goes to ops@example.com (warning and worse)" in site.run("check").stdout
    site.set("query.backlog", level="info")
    assert "no recipient wants" in site.run("check", "--offline", expect=1).stdout


async def test_changing_the_key_is_no_all_clear(jobs, site, bench, smtp):
    site.set("query.backlog", sql=WAITING.replace("AS waiting", "AS expired_tokens"))
    jobs.add("mail", "mail")
    await bench.turn()
    site.set("query.backlog", key=None)
    await bench.restart()
    await bench.turn(60)
    assert smtp.subjects() == ["[backlog] Alarm: backlog: queue = mail, expired_tokens = 2"] * 2
