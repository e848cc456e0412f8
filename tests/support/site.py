"""A config, a state directory, and alertd run on them as real processes."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
import uuid
from contextlib import suppress

from alertd import config
from tests.support.waiting import until


def toml(sections):
    lines = []
    for section, keys in sections.items():
        lines.append(f"[{section}]")
        lines += [
            f"{key} = {json.dumps(value, ensure_ascii=False)}"
            for key, value in keys.items()
            if value is not None
        ]
    return "\n".join(lines) + "\n"


class Site:
    def __init__(self, directory, smtp_port):
        self.directory = directory
        self.path = directory / "alertd.conf"
        self.state = directory / "state"
        self.daemons = []
        self.sections = {}
        self.set("state", directory="state")
        self.set("smtp", host="127.0.0.1", port=smtp_port)
        self.set("mailer", interval="100ms")
        self.set("recipient.ops", to="ops@example.com")

    def set(self, section, **keys):
        self.sections.setdefault(section, {}).update(keys)
        self.path.write_text(toml(self.sections))

    def remove(self, section):
        del self.sections[section]
        self.path.write_text(toml(self.sections))

    def watch(self, app, **keys):
        self.set("database.app", url=app.url)
        self.set("watch.errors", **{"table": "errors", **keys})

    def clean(self, app, **keys):
        self.set("database.app", url=app.cleaner_url)
        self.set("cleaner", load=1)
        self.set("clean.logs", **{"table": "logs", "keep": "30 days", "database": "app", **keys})

    def config(self):
        return config.load(self.path)

    def command(self, *arguments):
        return [sys.executable, "-m", "alertd", "--config", str(self.path), *map(str, arguments)]

    def run(self, *arguments, expect=0, **options):
        done = subprocess.run(
            self.command(*arguments), capture_output=True, text=True, timeout=120, **options
        )
        assert expect in (None, done.returncode), done.stdout + done.stderr
        assert "Traceback (most" not in done.stderr
        return done

    def json(self, *arguments, expect=0):
        return json.loads(self.run(*arguments, "--json", expect=expect).stdout)

    def once(self, expect=0):
        return self.run("run", "mailer", "--once", expect=expect)

    def start(self, name="mailer", **options):
        self.daemons.append(Daemon(self.command("run", name), self.directory, **options))
        return self.daemons[-1]

    def close(self):
        for daemon in self.daemons:
            daemon.kill()
            print(daemon.log_file.read_text())  # shown if the test has failed


class Daemon:
    """A process that is watched the way systemd would."""

    def __init__(self, command, directory, **options):
        name = uuid.uuid4().hex
        self.log_file = directory / f"{name}.log"
        self.messages = []
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._socket.bind(f"\0{name}")
        threading.Thread(target=self._listen, daemon=True).start()
        environment = {**os.environ, "NOTIFY_SOCKET": f"@{name}", "WATCHDOG_USEC": "800000"}
        with self.log_file.open("w") as log:
            self.process = subprocess.Popen(command, stderr=log, env=environment, **options)
        self.until(lambda: "READY=1" in self.messages)

    def _listen(self):
        with suppress(OSError):
            while message := self._socket.recv(8192):
                self.messages.extend(message.decode().split("\n"))

    def until(self, condition, timeout=40):
        def holds():
            result = condition()
            assert result or self.process.poll() is None, self.log_file.read_text()
            return result

        return until(holds, timeout, lambda: f"{self.status}\n{self.log_file.read_text()}")

    @property
    def status(self):
        return next((m[7:] for m in reversed(self.messages) if m.startswith("STATUS=")), "")

    @property
    def pings(self):
        return self.messages.count("WATCHDOG=1")

    @property
    def log(self):
        return [json.loads(line) for line in self.log_file.read_text().splitlines()]

    def await_status(self, text, timeout=40):
        self.until(lambda: text in self.status, timeout)

    def await_pings(self, count=3):
        enough = self.pings + count
        self.until(lambda: self.pings >= enough)

    def reload(self):
        before = self.messages.count("READY=1")
        self.process.send_signal(signal.SIGHUP)
        self.until(lambda: self.messages.count("READY=1") > before)

    def stop(self):
        """Holds it to the promise: exit 0, within 5 s."""
        began = time.monotonic()
        self.process.terminate()
        assert self.process.wait(30) == 0, self.log_file.read_text()
        assert time.monotonic() - began < 5

    def kill(self):
        self.process.kill()
        self.process.wait()
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()
