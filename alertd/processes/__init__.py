"""Process control: users' own jobs as systemd units.

systemd does all the supervising, and nothing of alertd's stays resident. Only files that carry
alertd's mark are ever changed. If `apply` is interrupted, running it again finishes the job.
"""
