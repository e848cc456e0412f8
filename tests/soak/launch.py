"""alertd with a clock that can be set from outside, and on request with a deliberate fault."""

import mmap
import os
import struct
import time
from pathlib import Path

_file = Path(os.environ["SOAK_CLOCK"]).open("rb")  # noqa: SIM115
_offset, _real = mmap.mmap(_file.fileno(), 8, prot=mmap.PROT_READ), time.time
time.time = lambda: _real() + struct.unpack("d", _offset)[0]

from alertd.cli import main  # noqa: E402
from alertd.mailer.delivery.budget import BudgetRules  # noqa: E402
from alertd.tables.poll import Poll  # noqa: E402

if os.environ["SOAK_SABOTAGE"] == "audit":
    Poll._matches = lambda *_: True
if os.environ["SOAK_SABOTAGE"] == "cap":
    BudgetRules.available, BudgetRules.ready_at = lambda *_: 99, lambda *_: 0

main()
