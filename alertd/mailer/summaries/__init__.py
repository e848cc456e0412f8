"""The mail that tells an address, on a schedule, what has happened since the last one."""
