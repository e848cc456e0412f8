"""An outage is one thread: its first mail, follow-ups, and an all-clear.

A sign joins an incident in the commit that counts it. Its count waits for each address like any
other, but goes with the incident's next mail. So every event is still in exactly one mail, and were
an incident lost, its counts would go by themselves a while later.
"""
