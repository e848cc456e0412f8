"""Keeping the refresh token that a token server returns in place of the configured one.

The config is root's, so the new token goes into the state directory. It is encrypted with the
configured token: the state alone gives no secret away, and a token that is configured later wins.
"""

import base64
import hashlib
import logging
import os
from contextlib import suppress
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken

from alertd import atomic

log = logging.getLogger(__name__)

_unwritten: dict[str, str] = {}  # the newest token for a configured one, while the disk is full


class RefreshToken:
    """The OAuth refresh token in use: the configured one, or the last that has replaced it."""

    def __init__(self, configured: str, state_directory: Path) -> None:
        self._configured = configured
        self._path = state_directory / "refresh-token"
        key = hashlib.sha256(configured.encode()).digest()
        self._cipher = Fernet(base64.urlsafe_b64encode(key))

    def newest(self) -> str:
        """The token that has last replaced the configured one, or else the configured one."""
        if self._configured in _unwritten:
            return _unwritten[self._configured]
        with suppress(OSError, InvalidToken):
            if self._is_own_state():
                return self._cipher.decrypt(self._path.read_bytes()).decode()
        return self._configured

    def keep(self, token: str) -> None:
        """Stores a new refresh token, encrypted. If it cannot be written, it is kept in memory."""
        _unwritten[self._configured] = token
        try:
            self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
            if self._is_own_state():
                with atomic.writing(self._path, 0o600) as file:
                    file.write(self._cipher.encrypt(token.encode()))
                del _unwritten[self._configured]
        except OSError as error:
            log.error("cannot keep the new refresh token in %s: %s", self._path, error.strerror)

    def _is_own_state(self) -> bool:
        """Whether the state directory is this user's. Root never opens the service's."""
        return self._path.parent.stat().st_uid == os.geteuid()
