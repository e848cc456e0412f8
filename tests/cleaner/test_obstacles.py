from contextlib import closing

from alertd.cleaner import run as cleaning_run
from alertd.cleaner.slice_size import SliceSize
from alertd.databases.errors import TooSlow
from tests.support.cleaning import archived, clean, create_logs, left


def test_a_row_that_where_fails_on_stays_and_the_rest_go(app, site):
    create_logs(app, [90] * 3000)
    app.execute("UPDATE logs SET message = CASE id WHEN 1234 THEN '{private' ELSE '{}' END")
    site.clean(app, where=f"{app.text_in_json('message')} IS NULL")
    [forecast] = site.json("clean", "--dry-run")
    assert (forecast["go"]["rows"], forecast["stay"][0]["rows"]) == (2999, 1)
    assert "kept 1: the database says" in clean(site).outcome()
    assert left(app) == [1234]


def test_a_trigger_that_refuses_every_row_is_a_failure(app, site):
    create_logs(app, [90] * 300)
    refuse = {"postgresql": "RAISE $$append only$$", "sqlite": "SELECT RAISE(ABORT, 'append only')"}
    refuse["mysql"] = "SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'append only'"
    app.create_trigger("guard", "BEFORE DELETE ON logs", refuse[app.backend])
    site.clean(app, cascade=True)
    assert clean(site).error == "no row can be deleted: append only"


def test_a_reader_of_a_sqlite_file_does_not_multiply_the_archive(sqlite, site, monkeypatch):
    monkeypatch.setattr(cleaning_run, "_LOCK_TIMEOUT", 0.5)
    create_logs(sqlite, [90] * 100)
    site.clean(sqlite, archive="archive")
    with closing(sqlite.connect()) as report:
        rows = report.execute("SELECT * FROM logs")
        assert "keeps the database locked" in clean(site).error
        rows.close()
    assert clean(site).deleted == len(archived(site.directory / "archive")) == 100


def test_slices_fill_their_time_even_when_each_statement_has_a_high_fixed_cost():
    for overhead, rows in [(0.001, 99_000), (0.3, 150_000)]:
        pace = SliceSize()
        for _ in range(60):
            seconds = overhead + pace.rows / 1e6
            pace.timed_out(TooSlow("")) if seconds > pace.timeout else pace.took(seconds)
        assert pace.rows == rows
