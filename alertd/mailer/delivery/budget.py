"""How many mails an address may get now.

A budget holds half the limit, rounded up, so that the other half can be spread over the window:
in a flood, a new error never waits for the whole window to pass. Some of it is kept in reserve for
urgent news. Other news takes that only when it would else wait too long. An all-clear goes
even when the budget is empty, as long as the limit and that longest wait still hold.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

from alertd.durations import Limit
from alertd.model import Budget


class BudgetRules:
    """The arithmetic of an address's budget under its limits. It keeps no state of its own.

    `capacity` is the most mails that the budget holds, and `reserve` how many of them are kept for
    urgent news. One mail is regained every `period` seconds. Other news may take the reserve after
    `longest_wait` seconds.
    """

    def __init__(self, limits: Sequence[Limit]) -> None:
        self._limits = limits
        slowest = max(limits, key=lambda limit: limit.window / limit.count)
        self.capacity = math.ceil(slowest.count / 2)
        # The other half of the limit fits a window, and one mail more just does not.
        self.period = slowest.window / (slowest.count // 2 + 0.9)
        self.reserve = min(math.ceil(self.capacity / 5), self.capacity - 1)
        # A little short of the longest wait. The nearer to it, the sooner the reserve is regained.
        self.longest_wait = 0.98 * 2 * slowest.window / slowest.count
        self.window = max(limit.window for limit in limits)

    def available(self, budget: Budget, now: float) -> int:
        """How many mails the budget allows to be sent right now."""
        owed = max(budget.full_at - now, 0) / self.period
        # The times of the mails themselves hold the cap even when the limit has just changed.
        room = (
            limit.count - sum(sent + limit.window >= now for sent in budget.sent)
            for limit in self._limits
        )
        if now < self.room_at(budget):
            return 0
        return max(min(self.capacity - math.ceil(owed - 1e-4), *room), 0)

    def room_at(self, budget: Budget) -> float:
        """The time from which the limits allow a mail, even one that the budget does not hold.

        They have to leave room for one more after each longest wait from then on.
        """
        return max(
            (
                sent + limit.window + 1e-3 - later * self.longest_wait
                for limit in self._limits
                for later, sent in enumerate(
                    budget.sent[-limit.count :], max(limit.count - len(budget.sent), 0)
                )
            ),
            default=0,
        )

    def ready_at(self, budget: Budget, mails: int = 1) -> float:
        """The time from which the budget allows that many mails."""
        ready = max(budget.full_at - (self.capacity - mails) * self.period, self.room_at(budget))
        for limit in self._limits:
            too_many = max(limit.count - mails + 1, 1)
            if len(budget.sent) >= too_many:  # the oldest of these has to leave the window first
                ready = max(ready, budget.sent[-too_many] + limit.window + 1e-3)
        return ready

    def spend(self, budget: Budget, now: float) -> Budget:
        """The budget after one more mail, sent at `now`."""
        recent = (sent for sent in budget.sent if sent + self.window >= now)
        empty = now + self.capacity * self.period  # an all-clear may go on an empty budget
        full_at = min(max(budget.full_at, now) + self.period, empty)
        return Budget(full_at, tuple(sorted((*recent, now))))

    def clamped(self, budget: Budget, now: float) -> Budget:
        """The budget, with no mail sent in the future and no more owed than its capacity.

        A clock that was set back, or a limit that was raised, must not block mail for long.
        """
        empty = now + self.capacity * self.period
        if budget.full_at <= empty + 1e-3 and max(budget.sent, default=0) <= now:
            return budget
        return Budget(min(budget.full_at, empty), tuple(min(sent, now) for sent in budget.sent))


def with_uptime(budget: Budget, now: float, uptime: float | None) -> Budget:
    """The budget, stamped with the time and the uptime, to show a later change of the clock."""
    return replace(budget, uptime=uptime, written_at=now)


def clock_corrected(budget: Budget, now: float, uptime: float | None) -> Budget:
    """The budget, with its times moved by as much as the clock has been set since it was written.

    Setting the clock thus frees no budget.

    After a reboot uptime may show less time than has passed, which errs on the safe side.
    """
    if uptime is None or budget.uptime is None or uptime < budget.uptime:
        return budget
    step = (now - budget.written_at) - (uptime - budget.uptime)
    if abs(step) < 0.05:
        return budget
    return Budget(budget.full_at + step, tuple(sent + step for sent in budget.sent), uptime, now)
