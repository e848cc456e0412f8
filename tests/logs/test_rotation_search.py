"""Rotations under any name are read once, and what is only named like them is not."""

import gzip
import json
import logging.handlers
import os
import shutil
import subprocess
import time
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from alertd.logs.rotation_search import RotationSearch
from tests.support.log_directory import Logs

DAYS = ["27Feb", "28Feb", "01Mar", "02Mar"]
# What app.log becomes at its nth rotation, on a day of DAYS. Each is renamed, unless it is packed.
NAMES = [
    "app-{n}.log",  # log4j2
    "app-{n}.log.gz",
    "2026-{n:02}/app-{n:02}-02-2026-1.log.gz",
    "app.2026-03-02.{n}.log.zip",  # logback
    "archive/2026/{n:02}/server.{n}.log.zip",
    "2026-03-{n:02}/app.log",
    "app{n}.log",  # winston
    "app-2026-03-02T09-00-{n:02}.000.log.gz",  # lumberjack
    "app__2026-03-{n:02}_00-00-00.log",  # pm2-logrotate
    "20260302-0000-{n:02}-app.log",  # rotating-file-stream
    "app.log-2026.03.{n:02}",
    "app.log-{day}{n:04}.zst",
    "app.log-old{n}",
    "app_{n}.zip",
    "old/app.log.{n}",
    "../archive/app.log.{n}.gz",
    "@4000000067c41e2a{n:04x}fa{n:02x}.s",  # svlogd and multilog
]
OTHER_LOGS = [
    "app-worker.log",
    "app-worker-1.log",
    "app-worker-2.log.gz",
    "app-8080.log",
    "app-8080-1.log.gz",
    "api-1.log",
    "access.log-old1",
    "application.log",
    "site/app.log",
    "site/app.log.1",
]


class Rotator:
    def __init__(self, logs, name, *, copies=False, banner=""):
        self.logs, self.name, self.copies, self.count = logs, name, copies, 7
        self.banner = banner

    def rotate(self, times=1):
        """Writes to the log before each rotation."""
        log = self.logs / "app.log"
        for _ in range(times):
            self.logs.write(2)
            self.count += 1
            target = self.logs / self.name.format(n=self.count, day=DAYS[self.count % 4])
            target.parent.mkdir(parents=True, exist_ok=True)
            if self.copies or target.suffix in (".gz", ".zst", ".zip"):
                save(target, log.read_bytes())
                if not self.copies:
                    log.unlink()
            else:
                log.rename(target)
            log.write_text(self.banner)
        return target


def save(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("app.log", data)
    elif path.suffix == ".zst":
        subprocess.run(["zstd", "-qfo", path], input=data, check=True)
    else:
        path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)


def write_other_logs(logs):
    for name in OTHER_LOGS:
        save(logs / name, f"07:30:05 ERROR of {name} at {time.time()}\n".encode())


def copy_directory(logs, between=lambda: None):
    """Puts a `cp -r` of the directory in its place."""
    time.sleep(0.01)  # a tick of the files' clock
    old = logs.directory.rename(logs.directory.with_name("moved"))
    between()
    subprocess.run(["cp", "-r", old, logs.directory], check=True)
    shutil.rmtree(old)


def begun(tmp_path, name="app-{n}.log", path="app.log", **habits):
    """Logs that have been rotated before their first run, and their rotator."""
    logs = Logs(tmp_path)
    logs.keys["path"] = str(logs / path)
    rotator = Rotator(logs, name, **habits)
    rotator.rotate(2)
    time.sleep(0.01)
    logs.written = []
    logs.write()
    logs.expect_the_rest()
    return logs, rotator


@pytest.mark.parametrize("copies", [False, True])
@pytest.mark.parametrize("name", NAMES)
def test_rotations_in_between_and_no_other_log(tmp_path, name, copies):
    logs, rotator = begun(tmp_path, name, copies=copies)
    for rotations in (3, 0, 1, 3):
        write_other_logs(logs)
        if rotations:
            rotator.rotate(rotations)
        logs.expect_the_rest()


@pytest.mark.parametrize("name", [n for n in NAMES if not n.startswith(("archive", ".."))])
def test_a_log_that_was_empty_has_no_content_to_be_found_by(tmp_path, name):
    logs = Logs(tmp_path)
    logs.write(0)
    logs.poll()
    write_other_logs(logs)
    Rotator(logs, name).rotate(3)
    logs.write()
    logs.expect_the_rest()


def test_an_empty_log_that_is_copied_and_emptied(tmp_path):
    logs = Logs(tmp_path)
    logs.write(0)
    logs.poll()
    time.sleep(0.01)
    Rotator(logs, "app-{n}.log", copies=True).rotate(3)
    logs.expect_the_rest()


def test_a_naming_is_remembered_for_when_the_content_has_been_dropped(tmp_path):
    logs, rotator = begun(tmp_path)
    rotator.rotate()
    logs.write()
    logs.expect_the_rest()
    rotator.rotate().unlink()
    logs.written = []
    rotator.rotate(2)
    assert (logs.poll(), len(logs.losses)) == (logs.written, 1)


def test_another_workers_log_is_left_alone_though_its_name_fits(tmp_path):
    logs, rotator = begun(tmp_path)
    for worker in ("app-2.log", "app-3.log"):  # one from before the naming is known, one after
        time.sleep(0.01)
        logs.write(name=worker, text=f"ERROR of {worker}\n")
        logs.expect_the_rest()
        logs.write(name="app-2.log", text="ERROR more\n")
        rotator.rotate(3)
        logs.expect_the_rest()


def test_a_log_with_the_same_lines_is_not_followed_in_the_place_of_one_that_is_emptied(tmp_path):
    logs = Logs(tmp_path)
    for _ in range(3):
        text = logs.lines()
        for name in ("app.log", "app-all.log", "combined-2026-03-02.log"):
            logs.write(name=name, text=text)
        logs.expect_the_rest(was_away=False)
        (logs / "app.log").write_text("")
        logs.expect_the_rest(was_away=False)


def test_a_number_in_a_logs_own_name_is_no_rotation(tmp_path):
    logs = Logs(tmp_path)
    logs.keys["path"] = str(logs / "php8.2.log")
    logs.write(name="php8.2.log")
    logs.expect_the_rest()
    for number in (1, 2):
        logs.write(name="php8.2.log")
        (logs / "php8.2.log").rename(logs / f"php8.2-{number}.log")
        logs.write(name=f"php8.3-{number}.log", text="ERROR of another\n")
    logs.expect_the_rest()


def test_a_link_that_is_pointed_at_each_days_file(tmp_path):
    logs = Logs(tmp_path)
    for day in range(1, 7):
        time.sleep(0.01)
        logs.write(name=f"app.2026-03-0{day}")
        (logs / "app.log").unlink(missing_ok=True)
        (logs / "app.log").symlink_to(f"app.2026-03-0{day}")
        if day == 2:
            logs.written = logs.written[-1:]
        if day in (2, 5, 6):
            logs.expect_the_rest()


@pytest.mark.parametrize(
    "setup",
    [
        "create\nolddir old\ncreateolddir",
        "compress\nolddir ../old\ncreateolddir",
        "copytruncate\ncompress\ndelaycompress\nolddir old\ncreateolddir",
        "dateext\ndateformat -%Y.%m.%d-{n}\ncompress",
        "dateext\ndateformat _%d_%m_%Y_{n}\nextension .log",
        "dateext\ndateformat -%s{n}\naddextension .old",
        "start 9999\ncompress",
    ],
)
def test_logrotate(tmp_path, setup):
    logs = Logs(tmp_path)
    for rotations in (0, 3, 1, 3):
        for _ in range(rotations):
            logs.write()
            logs.rotate(setup)
        logs.write()
        logs.expect_the_rest()


def test_svlogd(tmp_path):
    logs = Logs(tmp_path)
    logs.keys["path"] = str(logs / "current")
    (logs / "config").write_text("s2000\nn0\n")
    for count in (1, 150, 1, 150):
        lines = logs.lines(count).replace("  at a()\n", "")  # it would cut an entry in two
        subprocess.run(["svlogd", logs.directory], input=lines, text=True, check=True)
        logs.expect_the_rest()
    assert len(list(logs.directory.glob("@*.s"))) > 6


def test_pythons_handler_with_a_namer(tmp_path):
    logs = Logs(tmp_path)
    handler = logging.handlers.RotatingFileHandler(logs / "app.log", maxBytes=200, backupCount=99)
    handler.namer = lambda name: name.replace(".log.", "_") + ".log"
    for count in (1, 40, 1, 40):
        for _ in range(count):
            handler.emit(logging.makeLogRecord({"msg": logs.lines().rstrip()}))
        logs.expect_the_rest()
    handler.close()


@pytest.mark.parametrize("name", ["app-1.log.zip", "app-1.log.zst", "app-1.log.gz"])
def test_a_sibling_that_is_still_being_packed(tmp_path, name):
    logs, _ = begun(tmp_path)
    logs.write(500)
    save(logs / name, (logs / "app.log").read_bytes())
    whole = (logs / name).read_bytes()
    (logs / name).write_bytes(whole[:-20])
    (logs / "app.log").rename(temporary := logs / "app-1.log8815.tmp")  # as logback does
    read = logs.poll()
    (logs / name).write_bytes(whole)
    read += logs.poll(after=0)
    temporary.unlink()
    assert (read + logs.poll(), logs.losses) == (logs.written, [])


@pytest.mark.parametrize("name", ["app.log.1.zip", "app.log.1.zst"])
def test_an_archive_that_is_none_is_a_loss(tmp_path, name):
    logs, _ = begun(tmp_path)
    time.sleep(0.01)
    (logs / name).write_text("no archive")
    assert (logs.poll(after=100), logs.losses) == ([], ["is damaged, so its end cannot be read"])


def test_a_zip_of_several_logs_is_not_read(tmp_path):
    logs, _ = begun(tmp_path)
    with zipfile.ZipFile(logs / "app.log.zip", "w") as archive:
        for name in ("app-8.log", "app-9.log"):
            archive.write(logs / name, name)
    logs.expect_the_rest()


@pytest.mark.parametrize("name", ["app-99.log", "app-99.log.gz"])
def test_a_rotation_that_moves_on_during_a_look(tmp_path, monkeypatch, name):
    logs, rotator = begun(tmp_path)
    rotated = rotator.rotate()
    logs.write()
    logs.expect_the_rest()
    run = RotationSearch.run

    def move_and_run(*args, **options):
        if rotated.exists():
            save(logs / name, rotated.read_bytes())
            rotated.unlink()
        run(*args, **options)

    monkeypatch.setattr(RotationSearch, "run", move_and_run)
    logs.expect_the_rest()
    logs.expect_the_rest()


def test_a_log_that_is_emptied_during_a_look(tmp_path, monkeypatch):
    logs, _ = begun(tmp_path)
    logs.write()
    time.sleep(0.01)
    shutil.copy(logs / "app.log", logs / "app-10.log")
    run = RotationSearch.run

    def empty_and_run(*args, **options):
        (logs / "app.log").write_text("")
        run(*args, **options)

    with monkeypatch.context() as patch:
        patch.setattr(RotationSearch, "run", empty_and_run)
        assert logs.poll() == []
    logs.expect_the_rest()


def test_a_copy_that_a_wildcard_names_waits_for_the_log_to_be_emptied(tmp_path):
    logs, _ = begun(tmp_path, "app.log.{n}", path="*.log")
    shutil.copy(logs / "app.log", logs / "app__2026-03-02_00-00-00.log")
    logs.expect_the_rest(after=0)
    (logs / "app.log").write_text(logs.lines())
    logs.expect_the_rest()


COPIED = ["app.log.{n}", "app.log.{n}.gz", "app-{n}.log", "app.log-old{n}.zst", "old/app_{n}.zip"]


@pytest.mark.parametrize("is_seen_missing", [False, True])
@pytest.mark.parametrize("name", [*COPIED, NAMES[-1]])
def test_a_copy_of_the_directory_brings_no_old_rotation(tmp_path, name, is_seen_missing):
    logs, rotator = begun(tmp_path, name)
    for rotations in (0, 2, 0):
        copy_directory(logs, lambda: is_seen_missing and logs.poll(was_away=False))
        if rotations:
            rotator.rotate(rotations)
        logs.write()
        logs.expect_the_rest()


@pytest.mark.parametrize("name", COPIED)
def test_nor_does_a_deploy_that_copies_it(tmp_path, name):
    (tmp_path / "current").symlink_to("logs")
    logs, rotator = begun(tmp_path, name, path="../current/app.log")
    rotator.rotate(2)
    logs.write()
    logs.expect_the_rest()
    logs.write()  # in both, and unread
    subprocess.run(["cp", "-r", logs.directory, tmp_path / "next"], check=True)
    logs.write()
    (tmp_path / "current").unlink()
    (tmp_path / "current").symlink_to("next")
    logs.directory = tmp_path / "next"
    logs.write()
    logs.expect_the_rest()
    shutil.rmtree(tmp_path / "logs")
    rotator.rotate(2)
    logs.expect_the_rest()


@pytest.mark.parametrize("name", COPIED)
def test_nor_a_backup_that_a_wildcard_reaches(tmp_path, name):
    logs, rotator = begun(tmp_path, name, path="../*/app.log")
    rotator.rotate(2)
    logs.write(400)
    logs.expect_the_rest()
    subprocess.run(["cp", "-r", logs.directory, tmp_path / "logs.bak"], check=True)
    logs.expect_the_rest()


@pytest.mark.parametrize("name", ["app.log.1", "app.log-old1"])
def test_a_copy_of_the_directory_that_is_seen_halfway(tmp_path, name):
    logs = Logs(tmp_path)
    old = logs.lines(1000)
    logs.write(name=name, text=old)
    logs.written = []
    logs.write()
    logs.expect_the_rest()
    moved = logs.directory.rename(tmp_path / "moved")
    logs.poll(was_away=False)
    logs.directory.mkdir()
    for part in (old[:30_000], old[30_000:]):
        logs.write(name=name, text=part)
        logs.expect_the_rest(after=0)
    shutil.copy(moved / "app.log", logs / "app.log")
    logs.expect_the_rest()


def test_archives_that_the_last_release_could_not_unpack_are_no_news(tmp_path):
    logs, _ = begun(tmp_path, "app.log.{n}")
    time.sleep(0.01)
    save(logs / "app.log.1.zst", b"ERROR read long ago\n")
    position = json.loads(logs.stored)
    del position["skipped"]
    position["bookmarks"] = [each[:9] for each in position["bookmarks"]]
    live = next(each for each in position["bookmarks"] if each[0].endswith("app.log"))
    time.sleep(0.01)
    os.utime(logs / "app.log")
    live[1][2] = (logs / "app.log").stat().st_mtime_ns
    logs.stored = json.dumps(position)
    Rotator(logs, "app.log.2{n}.zst").rotate(2)
    logs.expect_the_rest()
    logs.expect_the_rest()


STEPS = st.lists(st.sampled_from(["write", "rotate", "others", "copy", "poll"]), max_size=10)
BANNERS = st.sampled_from(["", f"07:30:05 INFO {'=' * 80}\n"])


@settings(max_examples=60)
@given(
    st.sampled_from([n for n in NAMES if not n.startswith("archive")]),
    st.booleans(),
    BANNERS,
    STEPS,
)
def test_any_order_of_rotating_copying_and_reading(tmp_path_factory, name, copies, banner, steps):
    logs, rotator = begun(tmp_path_factory.mktemp("order"), name, copies=copies, banner=banner)
    actions = {
        "write": logs.write,
        "rotate": rotator.rotate,
        "others": lambda: write_other_logs(logs),
        "copy": lambda: copy_directory(logs),
        "poll": logs.expect_the_rest,
    }
    for step in [*steps, "poll"]:
        actions[step]()
