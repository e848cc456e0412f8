"""Tables of jobs that are written here, from the libraries' columns or in their manner."""

import json
import subprocess

import pytest


@pytest.fixture
def init(site):
    def init(app, *arguments, expect=0):
        arguments = (app.url, "--to", "ops@example.com", *arguments)
        done = site.run("init", *arguments, expect=expect, stdin=subprocess.DEVNULL)
        return done.stdout + done.stderr

    return init


def test_pg_boss_and_not_its_archive(site, smtp, postgres, init):
    postgres.execute("""
        CREATE SCHEMA pgboss;
        GRANT USAGE ON SCHEMA pgboss TO reader;
        CREATE TYPE pgboss.job_state AS ENUM
            ('created', 'retry', 'active', 'completed', 'cancelled', 'failed');
        CREATE TABLE pgboss.job (
            id uuid DEFAULT gen_random_uuid(), name text, data jsonb DEFAULT '{"card": "private"}',
            state pgboss.job_state, retry_limit int, retry_count int, started_on timestamptz,
            created_on timestamptz DEFAULT '2020-01-01', completed_on timestamptz, output jsonb,
            dead_letter text, PRIMARY KEY (name, id)
        ) PARTITION BY LIST (name);
        CREATE TABLE pgboss.j1 PARTITION OF pgboss.job DEFAULT;
        CREATE TABLE pgboss.archive (LIKE pgboss.job, archived_on timestamptz);
        CREATE TABLE pgboss.queue (name text, retry_limit int, updated_on timestamptz);
        INSERT INTO pgboss.job (name, state, completed_on, output) VALUES
            ('charge', 'active', NULL, NULL), ('refund', 'completed', now(), '{"message": "Fine"}'),
            ('invoice', 'retry', NULL, '{"message": "Not yet"}')
    """)
    said = init(postgres)
    assert "No job has failed yet" in said
    assert "Unsure" not in said
    assert [watch.table for watch in site.config().watch.values()] == ["pgboss.job"]
    site.once()
    [job] = postgres.column("""
        UPDATE pgboss.job SET state = 'failed', completed_on = now(),
            output = '{"name": "TypeError", "message": "No card", "stack": "at charge"}'
        WHERE name = 'charge' RETURNING id
    """)
    site.once()
    [mail] = smtp.mails
    assert mail.subject == "[job] TypeError: No card"
    assert f"id: {job}\nname: charge\n" in mail.text
    assert "private" not in mail.text


def test_a_time_that_only_successes_get_loses_no_failure(site, smtp, postgres, init):
    postgres.create_errors("job_class text, finished_at timestamptz, last_error text", "que_jobs")
    postgres.execute("INSERT INTO que_jobs (job_class, finished_at) VALUES ('Ship', now())")
    init(postgres)
    postgres.execute("INSERT INTO que_jobs (job_class, last_error) VALUES ('Pay', 'No card')")
    site.once()
    assert smtp.subjects() == ["[que_jobs] No card"]


def test_runs_with_an_outcome_and_a_message(site, smtp, postgres, init):
    postgres.create_errors("end_time timestamptz, is_success bool, message text", "cron_job_log")
    rows = [("2026-06-01", True, "Sent 3 mails"), ("2026-06-02", False, "No relay")]
    postgres.insert("cron_job_log", "end_time, is_success, message", rows)
    init(postgres)
    site.once()
    assert smtp.subjects() == ["[cron_job_log] No relay"]


def test_laravel_names_the_job_in_each_database(site, smtp, app, init):
    app.create_errors("uuid text, queue text, payload text, exception text", "failed_jobs")
    payload = json.dumps({"displayName": "App\\Jobs\\Pay", "data": "\0*\0private"})
    row = ("7f3a", "billing", payload, "Exception: No card\nStack trace:\n#0 {main}")
    app.insert("failed_jobs", "uuid, queue, payload, exception", [row])
    init(app)
    site.once()
    [mail] = smtp.mails
    assert mail.subject == "[failed_jobs] Exception: No card"
    assert all(part in mail.text for part in ("job: App\\Jobs\\Pay\n", "uuid: 7f3a", "#0 {main}"))
    assert "private" not in mail.text


@pytest.mark.parametrize(
    ("columns", "running", "succeeded", "failed"),
    [
        ("status varchar(20)", "'Started execution'", "'Executed'", "'Error!'"),
        ("success boolean", "NULL", "true", "false"),
        ("status int", "0", "1", "2"),
        ("attempts int", "0", "1", "1"),
    ],
)
def test_only_failures_are_mailed_also_of_old_rows(
    columns, running, succeeded, failed, site, smtp, app, init
):
    app.create_errors(f"task_name text, error text, finished_at {app.time}, {columns}", "runs")
    outcome, now = columns.split()[0], "current_timestamp"
    app.execute(f"""
        INSERT INTO runs (task_name, error, finished_at, {outcome})
        VALUES ('charge', '', NULL, {running}), ('refund', '', {now}, {succeeded})
    """)
    init(app)
    site.once()
    assert smtp.mails == []
    app.execute(
        f"UPDATE runs SET error = 'No card', finished_at = {now}, {outcome} = {failed} WHERE id = 1"
    )
    site.once()
    assert smtp.subjects() == ["[runs] No card"]
    assert "task_name: charge" in smtp.mails[0].text


def test_a_time_that_only_successes_get_is_not_followed(site, sqlite, init):
    sqlite.create_errors(
        "state text, error text, completed_at datetime, updated_at datetime", "jobs"
    )
    sqlite.insert("jobs", "state, updated_at", [("crashed", "2026-01-01 10:00:00"), ("odd", None)])
    assert "Unsure of the state odd" in init(sqlite)
    watch = site.config().watch["jobs"]
    assert watch.key_ == "updated_at"
    assert "'crashed'" in watch.where


def test_other_tables_with_a_status_are_left_alone(sqlite, init):
    sqlite.create_errors("title text, status text, completed_at datetime", "tasks")
    sqlite.create_errors("queue text, payload text, attempts int", "jobs")
    sqlite.create_errors("status text, total int", "orders")
    sqlite.insert("orders", "status", [("failed",)])
    assert "found no table that looks like" in init(sqlite, expect=1)


def test_where_it_is_unsure_it_says_what_to_write(site, sqlite, init):
    sqlite.create_errors("queue text, status int", "jobs")
    sqlite.create_errors("one text, other text", "crashes")
    sqlite.create_errors("status text, error text", "payments")
    sqlite.insert("payments", "status, error", [("failed", "No card"), ("ok", "")])
    said = init(sqlite, expect=1)
    assert '[watch.jobs]\n  table = "jobs"\n  where = ' in said
    assert '[watch.crashes]\n  table = "crashes"\n  message = ' in said
    assert "--table payments" in said
    assert "Unsure when a job ends" in init(sqlite, "--table", "payments")
    assert "'failed'" in site.config().watch["payments"].where


def test_a_level_with_a_longer_name(site, smtp, app, init):
    app.create_errors("error_severity text, error_description text", "server_log")
    rows = [("LOG", "Checkpoint"), ("WARNING", "Slow"), ("FATAL", "No space")]
    app.insert("server_log", "error_severity, error_description", rows)
    assert "level = error_severity" in init(app)
    site.once()
    assert smtp.subjects() == ["[server_log] No space"]
    assert "critical" in smtp.mails[0].text
