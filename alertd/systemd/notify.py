"""sd_notify, with what the sdnotify library leaves out."""

import errno
import os
import time

from sdnotify import SystemdNotifier

from alertd.display import clip, one_line

_LONGEST_STATUS = 900  # characters; systemd drops a message of more than 4096 bytes


class Notifier:
    """Tells systemd how this daemon is doing. Away from systemd it does nothing.

    `watchdog` is the seconds within which systemd expects each ping, or None.
    """

    def __init__(self) -> None:
        self._library: SystemdNotifier | None = None
        self._status = ""
        if os.environ.get("NOTIFY_SOCKET"):
            self._connect()
        microseconds = os.environ.pop("WATCHDOG_USEC", "")
        ours = os.environ.pop("WATCHDOG_PID", str(os.getpid())) == str(os.getpid())
        self.watchdog = int(microseconds) / 1e6 if ours and microseconds.isdigit() else None
        # A child that inherited it could speak for this daemon.
        self._socket_path = os.environ.pop("NOTIFY_SOCKET", "")

    def ready(self) -> None:
        self._send("READY=1")

    def reloading(self) -> None:
        self._send(f"RELOADING=1\nMONOTONIC_USEC={time.monotonic_ns() // 1000}")

    def stopping(self) -> None:
        self._send("STOPPING=1")

    def ping(self) -> None:
        self._send("WATCHDOG=1")

    def status(self, sentence: str, *, is_failing: bool = False) -> None:
        """Sets the line that `systemctl status` shows, if it has changed."""
        if sentence != self._status:
            self._status = sentence
            text = clip(one_line(sentence), _LONGEST_STATUS)
            number = errno.EIO if is_failing else 0
            self._send(f"ERRNO={number}\nSTATUS={text}")

    def _connect(self) -> None:
        self._library = SystemdNotifier()  # without a socket if it cannot connect
        self._library.debug = True  # from here on, raise
        if self._library.socket:
            self._library.socket.settimeout(0.2)

    def _send(self, message: str) -> None:
        if self._library is None:
            return
        # The library encodes Latin-1; this makes the bytes on the wire UTF-8.
        message = message.encode().decode("latin-1")
        for _ in range(2):
            try:
                self._library.notify(message)
                return
            except TimeoutError:
                return  # systemd is busy, and no message is worth blocking the loop for
            except (OSError, AttributeError):  # systemd was re-executed, and has a new socket
                os.environ["NOTIFY_SOCKET"] = self._socket_path
                self._connect()
                del os.environ["NOTIFY_SOCKET"]
