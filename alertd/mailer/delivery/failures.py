"""How sending fails, sorted by whether the mail may have arrived."""

from alertd.errors import Outage

_SLOWLY = 600.0  # seconds between retries of what is refused for good, lest an account be locked


class DeliveryFailure(Outage):
    def __init__(self, cause: str, fix: str = "", *, for_good: bool = False) -> None:
        super().__init__(cause, fix)
        self.for_good = for_good
        if for_good:
            self.longest_wait = _SLOWLY


class MaybeSent(DeliveryFailure):
    """The server may have taken the mail without saying so."""


class NotSent(DeliveryFailure):
    """The mail certainly did not arrive."""


class AddressRefused(NotSent):
    """The server works, so its other addresses can be told."""


class ContentRefused(NotSent):
    def __init__(self, server: str, reply: str) -> None:
        super().__init__(f"{server} refused the mail: {reply}", for_good=True)
        self.reply = reply
