"""From counts to the inbox: who hears of what, the budget, digests, and sending."""
