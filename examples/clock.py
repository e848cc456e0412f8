"""Logs the time. In the config:

[process.clock]
call = "/usr/share/doc/alertd/examples/clock.py:tick"
interval = "10min"
user = "nobody"
"""

import time


def tick(context):
    context.log.info("It is %s", time.strftime("%H:%M"))
