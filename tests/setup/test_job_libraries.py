"""The real libraries: a job fails, `init` finds its table, and the mail says which job it was."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

WORKERS = Path(__file__).parent / "workers"


@pytest.fixture
def mail_of(site, smtp):
    """Takes the command of one of the workers."""

    def mail_of(app, *command):
        def work():
            done = subprocess.run(command, capture_output=True, text=True, timeout=90)
            assert done.returncode == 0, done.stdout + done.stderr
            return done.stdout.split()[-1]

        job = work()
        site.set("recipient.ops", repeat_after="1ms")
        said = site.run("init", app.url, "--to", "ops@example.com", stdin=subprocess.DEVNULL).stdout
        assert "Unsure" not in said
        assert len(site.config().watch) == 1
        site.once()
        [mail] = smtp.mails
        assert mail.events == 1
        assert f"id: {job}\n".replace("-", "") in mail.text.replace("-", "")  # as SQLite has a UUID
        assert not re.search("private|gA[I-X]", said + mail.text + mail.html)

        work()
        site.once()
        assert smtp.events() == 2
        return mail

    return mail_of


@pytest.mark.parametrize(
    ("library", "database", "title", "task"),
    [
        ("celery", "postgres", "ValueError: Card declined", "task_name: shop.charge"),
        ("celery-pickle", "sqlite", "ValueError: Card declined", "task_name: shop.charge"),
        ("tasks", "sqlite", "ValueError: Card declined", "task_path: __main__.charge"),
        ("q2", "postgres", "__main__.charge failed", "func: __main__.charge"),
        ("apscheduler", "postgres", "Card declined", "job_id: shop.charge"),
    ],
)
def test_django(library, database, title, task, request, mail_of):
    app = request.getfixturevalue(database)
    url = app.owner_url if database == "postgres" else app.url
    mail = mail_of(app, sys.executable, WORKERS / "django_site.py", library, url)
    assert f"] {title}" in mail.subject
    assert task in mail.text


def test_procrastinate(postgres, mail_of):
    mail = mail_of(postgres, sys.executable, WORKERS / "procrastinate_app.py", postgres.owner_url)
    assert mail.subject == "[procrastinate_events] shop.charge failed"


def test_laravel(sqlite, mail_of):
    mail = mail_of(sqlite, "php", WORKERS / "laravel.php", sqlite.path)
    assert mail.subject.startswith("[failed_jobs] RuntimeException: Card declined")
    assert "job: App\\Jobs\\Charge" in mail.text
