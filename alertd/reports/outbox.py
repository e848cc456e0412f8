"""The record of `alertd outbox`."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class OutboxItem:
    """A mail that is unsent or refused, or what is counted for an address and in no mail yet."""

    id: str | None  # for `retry` and `drop`. What is only counted has neither id
    message_id: str | None
    to: str
    state: Literal["counted", "waiting", "refused"]
    written: float  # when the mail was written, or the first event counted
    events: int
    subject: str
    reply: str | None  # the server's last
    remark: str  # why it has not gone
