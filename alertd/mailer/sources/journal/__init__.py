"""The journal: one reader, and three handlers of what it reads.

`failures.py` has the units and workers that die, `output.py` the lines that they write, and
`jobs.py` the scheduled runs. What keeps failing is a condition, which `tracking.py` reports.
"""
