"""How sending fails, sorted by whether the mail may have arrived."""

from collections.abc import Sequence

from alertd.conditions import Condition
from alertd.errors import Outage
from alertd.levels import Level
from alertd.mailer import notices
from alertd.mailer.delivery.routing import Route
from alertd.model import Audience

# Seconds between retries of what is refused for good, lest an account be locked.
_REFUSAL_RETRY = 600.0
# Seconds that a server may put an address off before the others are told. Greylisting is quicker.
_PATIENCE = 900.0


class DeliveryFailure(Outage):
    """A failure to send a mail. With `for_good`, it is a refusal that is retried only slowly."""

    def __init__(self, cause: str, fix: str = "", *, for_good: bool = False) -> None:
        super().__init__(cause, fix)
        self.for_good = for_good
        if for_good:
            self.longest_wait = _REFUSAL_RETRY


class MaybeSent(DeliveryFailure):
    """The server may have taken the mail without saying so."""


class NotSent(DeliveryFailure):
    """The mail certainly did not arrive."""


class AddressRefused(NotSent):
    """The mail server has refused one address. It works, so its other addresses can be told."""


class ContentRefused(NotSent):
    """The server has refused a mail for what is in it. `reply` is what the server said."""

    def __init__(self, server: str, reply: str) -> None:
        super().__init__(f"{server} refused the mail: {reply}", for_good=True)
        self.reply = reply


def condition(error: DeliveryFailure, route: Route, others: Sequence[Route]) -> Condition:
    """The condition that an address cannot be mailed.

    The other addresses hear of it. If the mail server itself fails, only chats do.
    """
    is_own = route.url or isinstance(error, AddressRefused)
    unreachable = [route]
    if not is_own:  # the mail server has failed, and with it every mailbox
        unreachable += [other for other in others if not other.url]
    return undeliverable(route.written, error, [each.address for each in unreachable])


def undeliverable(written: str, error: DeliveryFailure, unreachable: Sequence[str]) -> Condition:
    """The condition "Cannot mail ADDRESS", of which all addresses but the `unreachable` hear.

    `written` is the address as the config has it. The first of `unreachable` is that same address,
    as the state knows it.
    """
    words = notices.Words(
        title=f"Cannot mail {written}",
        text=f"{error}\n\nalertd keeps the mail for {written}, and keeps trying.",
        all_clear=f"Mailing {written} again",
    )
    topic, audience = f"undeliverable.{written}", Audience(without=tuple(unreachable))
    patience = 0 if error.for_good else _PATIENCE
    alert = notices.alert(topic, "smtp", words, Level.ERROR, audience, patience)
    id_ = f"undeliverable.{unreachable[0]}"
    return Condition(id_, written, error.cause, error.fix, hides_errors=True, alert=alert)
